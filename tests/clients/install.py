"""Installs the clients, at the versions that package.json and requirements.txt name, outside the checkout."""

import os
import shutil
import subprocess
from pathlib import Path

from tests.support.downloads import from_conda_forge, lock
from tests.support.paths import CACHE

HERE = Path(__file__).parent
FOLDER = CACHE / "clients"
NODE = CACHE / "node/bin/node"
NODE_MODULES = FOLDER / "node_modules"
PYTHON = FOLDER / "venv/bin/python"


def install_clients():
    with lock("clients"):
        _python_clients()
        _node_clients()


def _python_clients():
    if not PYTHON.exists():
        subprocess.run(["uv", "venv", "-q", "--python", "3.12", FOLDER / "venv"], check=True)
    subprocess.run(
        ["uv", "pip", "install", "-q", "--python", PYTHON, "-r", HERE / "requirements.txt"], check=True
    )


def _node_clients():
    from_conda_forge(NODE, "nodejs=24")
    wanted, installed = HERE / "package.json", FOLDER / "installed.json"
    if installed.exists() and installed.read_text() == wanted.read_text():
        return
    FOLDER.mkdir(parents=True, exist_ok=True)
    shutil.copy(wanted, FOLDER)
    env = {**os.environ, "PATH": f"{NODE.parent}:{os.environ['PATH']}"}
    subprocess.run(
        ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=FOLDER, env=env, check=True
    )
    shutil.copy(wanted, installed)


if __name__ == "__main__":
    install_clients()
