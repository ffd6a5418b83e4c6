"""Keeps the process's surroundings from stalling the proxy."""

import atexit
import gc
import os
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from queue import Full, Queue
from threading import Thread
from typing import Any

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


def set_imports_aside() -> None:
    """Else a large request would make the collector walk all that was imported."""
    gc.freeze()
    # Python spaces full collections by the size of the last one, and only they free mitmproxy's older flows.
    gc.collect()


def open_closed_streams() -> None:
    """Else the next file or socket would get a closed stream's descriptor, and with it the log."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_RDWR)  # the lowest that is free
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode, errors="backslashreplace"))


class LogFailure:
    """The first reason for which the log could not be written."""

    def __init__(self) -> None:
        self.message: str | None = None
        self.is_told_at_once = True

    def note(self, error: OSError) -> None:
        if self.message:
            return
        self.message = f"toolfix: the log could not be written ({error.strerror}), so it lacks lines."
        if self.is_told_at_once and sys.stderr:
            with suppress(OSError):
                os.write(2, f"{self.message}\n".encode())


LOG_FAILURE = LogFailure()


@cache
def survive_failed_writes() -> None:
    """mitmproxy exits, or leaves a request hanging, when it cannot print, as on a full disk."""
    for stream in (sys.stdout, sys.stderr):
        # mitmproxy has kept these streams, so they are changed and not replaced.
        if buffer := getattr(stream, "buffer", None):
            file: Any = getattr(buffer, "raw", buffer)
            file.write = partial(_write_or_drop, file.write)


def _write_or_drop(write: Callable[[bytes], int | None], data: bytes) -> int:
    try:
        return write(data) or len(data)  # a full stream that does not block takes nothing
    except OSError as error:
        LOG_FAILURE.note(error)
        return len(data)


@cache
def shield_output() -> None:
    """mitmproxy logs on the event loop: it hangs if nobody reads the pipe, and exits if it is closed."""
    for descriptor, stream in ((1, sys.stdout), (2, sys.stderr)):
        with suppress(OSError):
            mode = os.fstat(descriptor).st_mode
            if stream and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)):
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
            while data:
                data = data[_write_or_drop(partial(os.write, self._real), data) :]

    def _close(self) -> None:
        sys.stdout.flush()
        os.dup2(os.open(os.devnull, os.O_WRONLY), self._descriptor)
        self._writer.join(EXIT_SECONDS)
