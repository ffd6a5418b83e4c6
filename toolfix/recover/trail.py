"""The text behind the cursor: the last of it, and how its line began."""

from collections.abc import Callable

LOOK_BEHIND = 400
_FORGET_AT = 4 * LOOK_BEHIND


class Trail:
    def __init__(self) -> None:
        self.text = ""
        self.line_start = ""  # the forgotten part of the line that `text` starts in, up to LOOK_BEHIND
        self.before_forgetting: Callable[[str, int], None] | None = None  # gets `text` and its position
        self._position = 0

    def add(self, text: str) -> None:
        self.text += text
        if len(self.text) <= _FORGET_AT:
            return
        if self.before_forgetting:
            self.before_forgetting(self.text, self._position)
        forgotten, self.text = self.text[:-LOOK_BEHIND], self.text[-LOOK_BEHIND:]
        self.line_start = (self.line_start + forgotten).rpartition("\n")[2][:LOOK_BEHIND]
        self._position += len(forgotten)
