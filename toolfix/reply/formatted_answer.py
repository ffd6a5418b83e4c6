"""The stage that unwraps an answer in the client's own format while it is being written."""

from dataclasses import replace

import regex

from toolfix.core.envelope import ACTION, ANSWER, VALUE
from toolfix.dialects.neutral import Part
from toolfix.reply.stage import Findings, HowItEnded, Stage

_GAP = r"\s{0,64}"
_OPENING = regex.compile(
    rf'{_GAP}\{{{_GAP}"{ACTION}"{_GAP}:{_GAP}"{ANSWER}"{_GAP},{_GAP}"{VALUE}"{_GAP}:{_GAP}(?=\S)'
)
_CLOSING = regex.compile(rf"(?r){_GAP}(?:\}}{_GAP})?\Z")


class FormattedAnswer(Stage):
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._is_decided = False  # until the reply's opening has shown whether it is an answer
        self._held = ""

    def feed(self, part: Part) -> Part:
        """Any other reply passes as it was written."""
        text, self._held = self._held + part.text, ""
        if not self._is_decided:
            opening = _OPENING.match(text, partial=True)
            if opening and opening.partial and not part.calls:
                self._held = text
                return replace(part, text="")
            self._is_decided = True
            if opening and not opening.partial:
                text, self._findings.is_clients_data = text[opening.end() :], True
        # Until more follows, the last brace may be the envelope's.
        if self._findings.is_clients_data and (closing := _CLOSING.match(text)):
            text, self._held = text[: closing.start()], closing[0]
        return replace(part, text=text)

    def finish(self, end: HowItEnded) -> Part:
        is_whole = not end.broke_off and end.reason != "length"
        return Part("" if self._findings.is_clients_data and is_whole else self._held)
