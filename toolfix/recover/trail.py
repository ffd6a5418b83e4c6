"""The text behind the cursor: the last of it, and how its line began."""

from collections.abc import Callable

LOOK_BEHIND = 400
_FORGET_AT = 4 * LOOK_BEHIND


class Trail:
    def __init__(self) -> None:
        self.text = ""
        self.line_start = ""  # the forgotten part of the line that `text` starts in, up to LOOK_BEHIND
        # Each gets `text` and its position before any of it is forgotten.
        self.readers: list[Callable[[str, int], None]] = []
        self._position = 0

    def add(self, text: str) -> None:
        self.text += text
        if len(self.text) <= _FORGET_AT:
            return
        for read in self.readers:
            read(self.text, self._position)
        forgotten, self.text = self.text[:-LOOK_BEHIND], self.text[-LOOK_BEHIND:]
        self.line_start = (self.line_start + forgotten).rpartition("\n")[2][:LOOK_BEHIND]
        self._position += len(forgotten)
