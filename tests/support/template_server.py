"""A real llama-server with any chat template, and a model that only says "OK"."""

import subprocess
from contextlib import contextmanager

from tests.support.client import HTTP
from tests.support.downloads import lock
from tests.support.paths import CACHE, ROOT
from tests.support.proxy import free_port, serving, wait_for
from tests.support.real_ollama import LLAMA_SERVER, install_llama_server

TINY_MODEL = CACHE / "tiny-model.gguf"


@contextmanager
def template_server(template, context=4096):
    install_llama_server()
    with lock("tiny-model"):
        if not TINY_MODEL.exists():
            subprocess.run(["uv", "run", ROOT / "tests/support/write_tiny_model.py", TINY_MODEL], check=True)
    port = free_port()
    command = [LLAMA_SERVER, "-m", TINY_MODEL, "--jinja", "--chat-template-file", template]
    command += f"-c {context} -np 1 -t 1 --reasoning off --no-warmup --host 127.0.0.1 --port {port}".split()
    with serving(command, port, {"LLAMA_SERVER_SLOTS_DEBUG": "1"}) as server:
        wait_for(lambda: HTTP.get(f"{server.url}/health").is_success)
        yield server.url


def last_prompt(url):
    """As the template rendered it."""
    return HTTP.get(f"{url}/slots").json()[0]["prompt"]
