"""The stages that drop calls which would lead the agent astray. The flow's record keeps them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from toolfix.core.message import Call, Message
from toolfix.core.wire_json import leaves
from toolfix.dialects.neutral import Part
from toolfix.recover.intent import cues
from toolfix.reply.stage import Findings, HowItEnded, Stage, trimmed

RUNAWAY = trimmed("runaway", "the copies of a call that the model kept writing")
PREMATURE = trimmed("premature call", "a call with a placeholder for a result, and the calls after it")
MAX_COPIES = 8

_BRACKETED_WORDS = re.compile(r"<[^\W\d_]+(?: [\w.-]+)+>")
_LONGEST = 80


class Runaway(Stage):
    """Holds the copies of a call until the end of the reply shows whether they were meant."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._last: Call | None = None
        self._copies: list[Call] = []  # of the last call, which has itself been passed on
        self._cut_copy = ""

    def feed(self, part: Part) -> Part:
        if not part.calls:
            return part
        passing: list[Call] = []
        for call in part.calls:
            if call == self._last:
                self._copies.append(call)
            else:
                passing += [*self._copies, call]
                self._last, self._copies = call, []
        scanner = self._findings.scanner
        if self._copies and not scanner.reached_limit and part.text.endswith(scanner.cut_copy):
            self._cut_copy = scanner.cut_copy
        return replace(part, text=part.text.removesuffix(self._cut_copy), calls=tuple(passing))

    def finish(self, end: HowItEnded) -> Part:
        if end.hit_token_limit and not end.broke_off and len(self._copies) >= MAX_COPIES:
            self._findings.trimmed.append(RUNAWAY)
            return Part()
        return Part(self._cut_copy, calls=tuple(self._copies))


class PrematureCalls(Stage):
    """Drops a call that was written before the result that it needs, such as `<output of hostname>`."""

    def __init__(self, findings: Findings, history: Sequence[Message]) -> None:
        self._trimmed = findings.trimmed
        self._history = history
        self._has_call = False

    def feed(self, part: Part) -> Part:
        return replace(part, calls=tuple(filter(self._is_due, part.calls))) if part.calls else part

    def _is_due(self, call: Call) -> bool:
        """The first call always is, so a model that does mean such a value can send it in its next turn."""
        if PREMATURE not in self._trimmed and self._has_call and _has_placeholder(call, self._history):
            self._trimmed.append(PREMATURE)
        self._has_call |= call.error is None
        return PREMATURE not in self._trimmed


def _has_placeholder(call: Call, history: Sequence[Message]) -> bool:
    """What the user or a tool has written is a real value, whatever it looks like."""
    return any(
        _is_placeholder(value) and not any(value in m.text for m in history if m.role != "assistant")
        for value in leaves(call.arguments)
        if isinstance(value, str)
    )


def _is_placeholder(value: str) -> bool:
    if len(value) > _LONGEST or not _BRACKETED_WORDS.fullmatch(value) or cues.NAMES_A_FILE.search(value):
        return False
    words = value[1:-1]
    names_a_result = cues.LINK_TO_A_RESULT.search(words) or words.split()[-1].lower() in cues.RESULT_NOUNS
    return bool(names_a_result) and not cues.TAG_OR_TYPE.match(words)
