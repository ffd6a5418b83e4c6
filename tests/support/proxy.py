"""Runs a real mitmdump, or any other server command, for a test."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from mitmproxy.certs import CertStore

from tests.support.forked import BIN, PROGRAMS, Forked
from tests.support.paths import ROOT


def free_port():
    """A connection that has just ended on the port keeps the system from giving it to another worker."""
    with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return probe.getsockname()[1]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@dataclass
class Server:
    process: subprocess.Popen | Forked
    port: int
    log_file: Path

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        return self.log_file.read_text(errors="replace")


@contextmanager
def serving(command, port, env=None, cwd=None, *, cold="PYTEST_VERSION" not in os.environ):
    """A `cold` program starts as it does for a user. Benchmarks measure the process, so theirs are cold."""
    with tempfile.NamedTemporaryFile() as log:
        env = {**os.environ, "PYTHONUNBUFFERED": "1", **(env or {})}
        if cold or cwd or command[0] not in PROGRAMS:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            process = subprocess.Popen(command, **streams, env=env, cwd=cwd)
        else:
            process = Forked(command, env, log.name)
        server = Server(process, port, Path(log.name))
        try:
            wait_for(lambda: process.poll() is not None or is_listening(port), 120)
            assert process.poll() is None, server.log
            yield server
        finally:
            process.terminate()
            try:
                process.wait(20)
            finally:
                process.kill()


@cache
def _authority():
    """Making a certificate authority is the slowest part of a start, so the proxies share one."""
    folder = tempfile.TemporaryDirectory()
    CertStore.create_store(Path(folder.name), "mitmproxy", 2048)
    return folder


@contextmanager
def mitmdump(upstream=None, *, scripts=(ROOT / "addon.py",), program="mitmdump", mode="reverse", **options):
    """A proxy to `upstream`, or a regular proxy without one."""
    port = free_port()
    mode = f"{mode}:{upstream}" if upstream else "regular"
    # A folder of its own keeps the developer's mitmproxy settings out.
    with tempfile.TemporaryDirectory() as confdir:
        shutil.copytree(_authority().name, confdir, dirs_exist_ok=True)
        command = [BIN / program, f"--mode={mode}@127.0.0.1:{port}", *(f"--scripts={s}" for s in scripts)]
        for name, value in {"confdir": confdir, **options}.items():
            command += ["--set", f"{name}={value}"]
        with serving(command, port) as server:
            yield server
