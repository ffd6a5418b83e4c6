"""Unwraps an answer in the client's own format while it is being written."""

import regex

from toolfix.core.envelope import ACTION, ANSWER, VALUE

_GAP = r"\s{0,64}"
_OPENING = regex.compile(
    rf'{_GAP}\{{{_GAP}"{ACTION}"{_GAP}:{_GAP}"{ANSWER}"{_GAP},{_GAP}"{VALUE}"{_GAP}:{_GAP}(?=\S)'
)
_CLOSING = regex.compile(rf"(?r){_GAP}(?:\}}{_GAP})?\Z")


class FormattedAnswer:
    def __init__(self) -> None:
        self.is_answer: bool | None = None  # None until the reply's opening has shown it
        self._held = ""

    def feed(self, text: str) -> str:
        """Returns what can be passed on. Any other reply comes back as it was written."""
        text, self._held = self._held + text, ""
        if self.is_answer is None:
            opening = _OPENING.match(text, partial=True)
            if opening and opening.partial:
                self._held = text
                return ""
            self.is_answer = bool(opening)
            text = text[opening.end() :] if opening else text
        # Until more follows, the last brace may be the envelope's.
        if self.is_answer and (closing := _CLOSING.match(text)):
            text, self._held = text[: closing.start()], closing[0]
        return text

    def finish(self, *, is_whole: bool) -> str:
        held, self._held = self._held, ""
        return "" if self.is_answer and is_whole else held
