"""Holds the copies of a call until the end of the reply shows whether they were meant."""

from toolfix.core.call import Call

MAX_COPIES = 8
_MARKUP_STARTS = tuple("<{[`")


class Runaway:
    def __init__(self) -> None:
        self._last: Call | None = None
        self._copies: list[Call] = []  # of the last call, which has itself been passed on
        self._text_after = ""  # its first character

    def feed(self, calls: tuple[Call, ...]) -> tuple[Call, ...]:
        """Returns the calls that can be passed on now."""
        passing: list[Call] = []
        for call in calls:
            if call == self._last:
                self._copies.append(call)
            else:
                passing += [*self.release(), call]
            self._last, self._text_after = call, ""
        return tuple(passing)

    def note_text(self, text: str) -> None:
        if self._copies and not self._text_after:
            self._text_after = text.lstrip()[:1]

    def ends_reply(self, *, is_cut: bool) -> bool:
        """Finished prose after the copies shows that the model found its way. Other text starts one more."""
        prose_follows = self._text_after and not self._text_after.startswith(_MARKUP_STARTS)
        return len(self._copies) >= MAX_COPIES and (is_cut or not prose_follows)

    def release(self) -> tuple[Call, ...]:
        copies, self._copies = self._copies, []
        return tuple(copies)
