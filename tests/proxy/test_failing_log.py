"""A log that cannot be written stops no traffic and changes no exit code."""

import os
import subprocess
import sys

import pytest

from tests.support.cases import LEAK, OSLO
from tests.support.client import ask
from tests.support.paths import ROOT
from tests.support.proxy import BIN, free_port, serving
from tests.support.wire import CHAT, Reply

pytestmark = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
TOLD = "the log could not be written (No space left on device)"
AGENT = """
import os, sys
from tests.support.client import ask
calls = [ask(os.environ["OLLAMA_HOST"], "/api/chat").calls for _ in range(3)]
sys.exit(7 if all(calls) else 1)
"""


def redirected(redirection, *command):
    return ["sh", "-c", f'exec "$@" {redirection}', "sh", *command]


@pytest.mark.parametrize(
    ("program", "redirection", "unbuffered", "times_told"),
    [
        ("toolfix", ">/dev/full", "1", 1),
        ("toolfix", ">/dev/full 2>&1", "", 0),
        ("toolfix", "<&- >&- 2>&-", "", 0),
        ("mitmdump", ">/dev/full", "", 1),
        ("mitmdump", ">/dev/full 2>&1", "", 0),
    ],
)
def test_a_proxy_goes_on(ollama, tmp_path, program, redirection, unbuffered, times_told):
    ollama.respond = lambda seen: Reply(LEAK * 8, token_size=9999)
    port = free_port()
    flags = {
        "toolfix": [f"--listen={port}", f"--upstream={ollama.url}"],
        "mitmdump": [f"--scripts={ROOT / 'addon.py'}", f"--mode=reverse:{ollama.url}@127.0.0.1:{port}"],
    }
    command = redirected(redirection, BIN / program, *flags[program], f"--set=confdir={tmp_path}")
    with serving(command, port, {"PYTHONUNBUFFERED": unbuffered}) as proxy:
        assert all(ask(proxy.url, CHAT).calls == [OSLO] * 8 for _ in range(30))  # more than a buffer holds
        proxy.process.terminate()
        assert (proxy.process.wait(30), proxy.log.count(TOLD)) == (0, times_told)
        assert "Traceback" not in proxy.log


@pytest.mark.parametrize(
    ("log", "redirection", "times_told"),
    [
        ("/dev/full", "", 1),
        ("/dev/full", "2>/dev/full", 0),
        ("/dev/null", ">&-", 0),
        ("/dev/null", "2>&-", 0),
        ("/dev/null", "<&- >&- 2>&-", 0),
    ],
)
def test_run_ends_as_its_command_does(ollama, tmp_path, log, redirection, times_told):
    ollama.respond = lambda seen: Reply(LEAK)
    flags = [f"--upstream={ollama.url}", f"--set=confdir={tmp_path}", f"--log={log}"]
    command = redirected(redirection, BIN / "toolfix", "run", *flags, "--", sys.executable, "-c", AGENT)
    ended = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stderr.count(TOLD), ended.stdout) == (7, times_told, "")
    assert "Traceback" not in ended.stderr
