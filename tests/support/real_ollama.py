"""A real Ollama with SmolLM2-1.7B as `plain-1.7B` (no tool support) and `tagged-1.7B` (native calls)."""

import os
import subprocess
from contextlib import contextmanager

from tests.support.paths import CACHE, ROOT
from tests.support.proxy import free_port, serving

FOLDER = CACHE / "ollama"
OLLAMA = FOLDER / "ollama/bin/ollama"
WEIGHTS = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
FILES = [
    "config.json",
    "model.safetensors",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
]


def _create_models(env):
    weights = FOLDER / "hf/1.7B"
    download = ["uvx", "--from", "huggingface_hub", "hf", "download", WEIGHTS, *FILES, "--local-dir", weights]
    subprocess.run(download, check=True)
    for name, source, flags in (("plain", weights, ["-q", "q8_0"]), ("tagged", "plain-1.7B", [])):
        template = (ROOT / f"tests/data/{name}.tmpl").read_text()
        modelfile = FOLDER / "Modelfile"
        modelfile.write_text(f'FROM {source}\nPARAMETER stop <|im_end|>\nTEMPLATE """{template}"""\n')
        create = [OLLAMA, "create", *flags, f"{name}-1.7B", "-f", modelfile]
        subprocess.run(create, env=env, check=True, capture_output=True)


@contextmanager
def real_ollama():
    """Yields its URL. TOOLFIX_TEST_OLLAMA names one that already runs and has the two models."""
    if url := os.environ.get("TOOLFIX_TEST_OLLAMA"):
        yield url
        return
    if not OLLAMA.exists():
        install = ["micromamba", "create", "-y", "-q", "-p", FOLDER / "ollama", "-c", "conda-forge"]
        subprocess.run([*install, "ollama=0.24.0=cpu*"], check=True)
    port = free_port()
    env = {
        **os.environ,
        "HOME": str(FOLDER),
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_MODELS": str(FOLDER / "models"),
        "OLLAMA_NO_CLOUD": "1",
    }
    with serving([OLLAMA, "serve"], port, env) as server:
        if subprocess.run([OLLAMA, "show", "tagged-1.7B"], env=env, capture_output=True).returncode:
            _create_models(env)
        yield server.url
