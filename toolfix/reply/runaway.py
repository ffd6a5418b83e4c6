"""Holds the copies of a call until the end of the reply shows whether they were meant."""

from toolfix.core.message import Call

MAX_COPIES = 8


class Runaway:
    def __init__(self) -> None:
        self._last: Call | None = None
        self._copies: list[Call] = []  # of the last call, which has itself been passed on

    def feed(self, calls: tuple[Call, ...]) -> tuple[Call, ...]:
        """Returns the calls that can be passed on now."""
        passing: list[Call] = []
        for call in calls:
            if call == self._last:
                self._copies.append(call)
            else:
                passing += [*self.release(), call]
            self._last = call
        return tuple(passing)

    @property
    def has_too_many(self) -> bool:
        return len(self._copies) >= MAX_COPIES

    def release(self) -> tuple[Call, ...]:
        copies, self._copies = self._copies, []
        return tuple(copies)
