"""The stage that drops a result which the model made up after native calls.

After calls in the text, the scanner does that.
"""

from collections.abc import Sequence
from dataclasses import replace

import regex

from toolfix.dialects.neutral import Part
from toolfix.literals.cursor import GAP
from toolfix.recover.syntax.markers import DRAFT_END, MADE_UP, REASONING, RESULT, TURN_START
from toolfix.reply.stage import Findings, HowItEnded, Stage, trimmed

MADE_UP_RESULT = trimmed("made-up result", "a result that the model wrote itself, and what followed it")

_CODE = r"(?P<code>```|~~~)"
_NEXT = regex.compile(rf"(?<=\n){GAP}(?:{MADE_UP.pattern}|{_CODE})")
# A tag of one plain word, such as <observation>, may also hold what the model wrote before its call.
# Nor does the token that starts a turn show anything, unless a result follows it.
_RESULT = rf"(?:(?:{TURN_START.pattern})\w{{0,16}}{GAP})?(?:{RESULT.pattern})"
_BESIDE = regex.compile(rf"(?m)^[ \t]{{0,64}}(?!<[a-z]+>)(?:{_RESULT}|{_CODE})")


class MadeUpResult(Stage):
    def __init__(self, findings: Findings, real_results: Sequence[str], hold_limit: int) -> None:
        self._findings = findings
        self._real_results = real_results
        self._room = hold_limit
        self._is_watching = True
        self._before = ""  # the last character since the calls; none before the first call
        self._undecided = ""
        self._held: list[Part] = []

    def feed(self, part: Part) -> Part:
        if self._held:
            return self._hold(part)
        if not self._is_watching or not (part.calls or self._before):
            return part
        text, self._undecided = self._undecided + part.text, ""
        if part.calls:
            self._before = "\n"
            start, is_marker = self._beside_calls(text)
        else:
            start, is_marker = self._after_calls(text)
        if is_marker:
            self._held.append(Part(text[start:]))
        else:
            self._undecided = text[start:]
        return replace(part, text=text[:start])

    def finish(self, end: HowItEnded) -> Part:
        text = Part.joined(self._held).text
        closer = DRAFT_END.search(text)
        was_reasoning = closer and not REASONING.pattern.search(text, 0, closer.start())
        if end.broke_off or was_reasoning or not text:
            return self._release()
        self._findings.trimmed.append(MADE_UP_RESULT)
        return Part()

    def _release(self) -> Part:
        held = Part.joined([Part(self._undecided), *self._held])
        self._undecided, self._held, self._is_watching = "", [], False
        return held

    def _hold(self, part: Part) -> Part:
        self._held.append(part)
        self._room -= len(part.text) + len(part.thinking) + sum(len(call.as_text()) for call in part.calls)
        return self._release() if self._room < 0 else Part()

    def _after_calls(self, text: str) -> tuple[int, bool]:
        found = _NEXT.search(self._before + text, 1, partial=True)
        self._is_watching = not (found and not found.partial and found["code"])
        start = found.start() - 1 if found and self._is_watching else len(text)
        self._before = (self._before + text[:start])[-1]
        return start, bool(found and not found.partial and self._is_watching)

    def _beside_calls(self, text: str) -> tuple[int, bool]:
        """A whole reply does not say which came first, so the text may quote an earlier result."""
        found = _BESIDE.search(text)
        if not found or found["code"]:
            return len(text), False
        rest = text[found.start() :]
        is_quoted = any(real.strip() and real.strip() in rest for real in self._real_results)
        return (len(text), False) if is_quoted else (found.start(), True)
