"""Starts toolfix or mitmproxy as a fork of a process that has imported them, which is most of a start."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from importlib.metadata import entry_points
from pathlib import Path

BIN = Path(sys.executable).parent
PROGRAMS = {BIN / name for name in ("toolfix", "mitmdump", "mitmweb")}

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["mitmproxy.tools.main", "toolfix.cli.main", "pytest", __name__])


def _run(command, env, stdin, log):
    os.environ.clear()
    os.environ.update(env)
    os.dup2(os.open(stdin, os.O_RDONLY), 0)
    output = os.open(log, os.O_WRONLY | os.O_APPEND)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(output, stream.fileno())
        stream.reconfigure(line_buffering=True)
    sys.stdin, sys.argv = os.fdopen(0), command
    sys.exit(entry_points(group="console_scripts")[Path(command[0]).name].load()())


class Forked:
    """The part of Popen that the tests use. `stdin` and `log` are the paths of files."""

    def __init__(self, command, env, log, stdin=os.devnull):
        self.args = list(map(str, command))
        self._process = _forks.Process(target=_run, args=(self.args, dict(env), stdin, log))
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def terminate(self):
        self._process.terminate()

    def kill(self):
        self._process.kill()


def run_to_the_end(command, stdin=b""):
    """The exit code, and all that was printed."""
    with tempfile.TemporaryDirectory() as folder:
        typed, log = Path(folder, "stdin"), Path(folder, "log")
        typed.write_bytes(stdin)
        log.touch()
        process = Forked(command, os.environ, log, typed)
        try:
            return process.wait(120), log.read_bytes().decode()
        finally:
            process.kill()
