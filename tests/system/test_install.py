"""Installed outside the checkout, the command does the main job. The git URL gives the last commit."""

import os
import re
import subprocess
import sys

import pytest

from tests.support.cases import LEAK, OSLO
from tests.support.client import ask
from tests.support.paths import ROOT
from tests.support.proxy import BIN, free_port, serving
from tests.support.scripted_ollama import scripted_ollama
from tests.support.wire import CHAT

INSTALLERS = {"uv": ["uv", "tool", "install", "-q"], "pipx": ["uvx", "pipx", "install", "-q"]}


@pytest.mark.parametrize("installer", INSTALLERS)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_install(tmp_path, installer, source):
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run(["uv", "build", "-q", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
        [package] = tmp_path.glob("*.whl")
    folders = {"UV_TOOL_DIR": "tools", "UV_TOOL_BIN_DIR": "bin", "PIPX_HOME": "pipx", "PIPX_BIN_DIR": "bin"}
    env = os.environ | {name: str(tmp_path / folder) for name, folder in folders.items()}
    subprocess.run([*INSTALLERS[installer], "--python", sys.executable, package], env=env, check=True)
    port = free_port()
    with scripted_ollama() as ollama:
        ollama.script(LEAK)
        command = [tmp_path / "bin/toolfix", f"--listen={port}", f"--upstream={ollama.url}"]
        with serving(command, port, {"HOME": str(tmp_path)}, cwd=tmp_path) as proxy:
            assert ask(proxy.url, CHAT).calls == [OSLO]


def test_the_documented_systemd_unit(tmp_path):
    unit = re.search(r"```ini\n(.*?)```", (ROOT / "docs/reference/service.md").read_text(), re.DOTALL)[1]
    (path := tmp_path / "toolfix.service").write_text(unit.replace("%h/.local/bin", str(BIN)))
    verified = subprocess.run(["systemd-analyze", "verify", path], capture_output=True, text=True)
    assert (verified.returncode, "toolfix.service" in verified.stderr) == (0, False), verified.stderr
