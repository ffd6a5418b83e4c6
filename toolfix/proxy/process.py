"""Keeps the process's surroundings from stalling the proxy."""

import atexit
import os
import stat
import sys
from contextlib import suppress
from functools import cache
from queue import Full, Queue
from threading import Thread

OPEN_FILES = 10240  # the most that macOS grants; a stream takes four
MAX_UNREAD_WRITES = 1000
EXIT_SECONDS = 2


def raise_open_files_limit() -> None:
    if sys.platform == "win32":
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


@cache
def shield_output() -> None:
    """mitmproxy logs on the event loop: it hangs if nobody reads the pipe, and exits if it is closed."""
    for descriptor in (1, 2):
        with suppress(OSError):
            mode = os.fstat(descriptor).st_mode
            if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
                _OutputShield(descriptor)


class _OutputShield:
    """Stands between a descriptor and its reader, and drops what the reader does not take."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._real = os.dup(descriptor)
        self._taken, inlet = os.pipe()
        os.dup2(inlet, descriptor)
        os.close(inlet)
        self._unread: Queue[bytes] = Queue(MAX_UNREAD_WRITES)
        self._writer = Thread(target=self._write, daemon=True)
        self._writer.start()
        Thread(target=self._take, daemon=True).start()
        atexit.register(self._close)

    def _take(self) -> None:
        while data := os.read(self._taken, 8192):
            with suppress(Full):
                self._unread.put_nowait(data)
        self._unread.put(b"")

    def _write(self) -> None:
        while data := self._unread.get():
            with suppress(OSError):
                while data:
                    data = data[os.write(self._real, data) :]

    def _close(self) -> None:
        sys.stdout.flush()
        os.dup2(os.open(os.devnull, os.O_WRONLY), self._descriptor)
        self._writer.join(EXIT_SECONDS)
