"""The CPU time that judging calls may take. It runs on the event loop, where every stream waits for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import thread_time

CALL_SECONDS = 0.2
REPLY_SECONDS = 0.6


class Budget:
    def __init__(self) -> None:
        self._left_for_reply = REPLY_SECONDS
        self._deadline = 0.0

    @contextmanager
    def one_call(self) -> Iterator[None]:
        start = thread_time()
        self._deadline = start + min(CALL_SECONDS, self._left_for_reply)
        try:
            yield
        finally:
            self._left_for_reply -= thread_time() - start

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - thread_time(), 0)

    @property
    def is_spent(self) -> bool:
        return not self.seconds_left
