"""Leaves the terminal to the command, and sends the proxy's own output to the log."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from toolfix.cli import UserError

STDOUT, STDERR = 1, 2


class Output:
    """It works on descriptors, so that no addon or library can write over a full-screen agent."""

    def __init__(self, log: str | None) -> None:
        self.stdout = os.fdopen(os.dup(STDOUT), "w")
        self.stderr = os.fdopen(os.dup(STDERR), "w", errors="backslashreplace")
        try:
            with open(log or os.devnull, "ab") as file:
                os.dup2(file.fileno(), STDOUT)
        except OSError as error:
            raise UserError(f"cannot write the log to {log}: {error.strerror}") from None

    @contextmanager
    def errors_to_log(self) -> Iterator[None]:
        """Outside of this, the user must see why the proxy or the command does not start."""
        os.dup2(STDOUT, STDERR)
        try:
            yield
        finally:
            os.dup2(self.stderr.fileno(), STDERR)
