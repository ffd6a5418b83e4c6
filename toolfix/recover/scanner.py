"""The bounded buffer: text goes in piece by piece, and comes out as text or as calls."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from inspect import GEN_SUSPENDED, getgeneratorstate
from typing import get_args

from toolfix.arguments.toolset import Toolset
from toolfix.core.doubt import Doubt
from toolfix.core.message import Call
from toolfix.core.settings import DEFAULTS, RecoverMode
from toolfix.core.tool import function_tools
from toolfix.literals.cursor import Cursor
from toolfix.literals.failures import NotACall
from toolfix.recover.intent.echoes import Echoes
from toolfix.recover.intent.nesting import closes_unopened_value
from toolfix.recover.judge import Judge, Judgement
from toolfix.recover.notes import CUT_OFF, Notes
from toolfix.recover.replacement import Replacement
from toolfix.recover.syntax.extent import without
from toolfix.recover.walk import State, Walk

_MAX_SLICE = 4096
_CALL_ID = re.compile(r"\d+|(?<=\[CALL_ID\])\w+")  # it differs from copy to copy


@dataclass(slots=True)
class Recovered:
    text: str = ""
    calls: tuple[Call, ...] = ()


class Scanner:
    """Recovers the calls in one streamed reply, and says when the model should be asked instead."""

    def __init__(
        self,
        tools: Iterable[object] | Toolset,
        *,
        mode: RecoverMode = DEFAULTS.recover,
        hold_limit: int = DEFAULTS.hold_limit,
        expects_envelope: bool = False,
        tool_results: Sequence[str] = (),
        ends_at_result: bool = False,
    ) -> None:
        """`tool_results` are read only once something like a call is found.

        With `ends_at_result`, a result that the model makes up after a call counts as the end of the reply.
        """
        if mode not in get_args(RecoverMode.__value__):
            raise ValueError(f"mode must be all, marked or strict, not {mode!r}")
        if hold_limit < 1:
            raise ValueError("hold_limit must be at least 1")
        self._tools = tools if isinstance(tools, Toolset) else Toolset(function_tools(tools))
        self._hold_limit = hold_limit
        self._mode = mode
        self._echoes = Echoes(tool_results)
        self._cursor = Cursor()
        self._notes = Notes(self._cursor, self._tools)
        self._walk = Walk(
            self._cursor,
            self._tools,
            self._notes,
            mode,
            expects_envelope=expects_envelope,
            ends_at_result=ends_at_result,
        )
        self._held = self._walk.held
        self._steps = self._walk.run()
        self._scanning = bool(self._tools.by_name) or expects_envelope
        self._input, self._fed = "", 0  # kept here so that `give_up` loses nothing after an exception
        self.reached_limit = False
        # These are set by `finish`.
        self.doubt: Doubt | None = None
        self.broken: NotACall | None = None  # why the markup that ends the reply is no call
        self.written = ""  # the text that was held, calls and all
        self.replacement = Replacement()
        self._before_held = self._replaced = ""
        self.dropped_result = False
        self.cut_copy = ""  # the text that follows the last call, if it is a piece of that call once more
        self.final_markup: tuple[Call, ...] = ()  # the calls in a model's own markup that end the text

    @property
    def notes(self) -> list[str]:
        """Which rule decided about text that resembled a call and did not become one."""
        return self._notes.all()

    def text_beside(self, calls: Sequence[Call]) -> str:
        """The text that was held, without what a second try with these calls replaces."""
        spans = self.replacement.spans_for(calls, self._replaced, self._tools)
        return self._before_held + without(spans, self._replaced)

    def feed(self, text: str) -> Recovered:
        """Returns what can be passed on now. Calls come early only at the hold limit."""
        cursor, held = self._cursor, self._held
        # Within a piece that is longer than the hold limit, the limit could be met.
        if self._scanning and len(text) <= self._hold_limit and not held.is_holding and cursor.passes(text):
            return Recovered(text)
        calls: tuple[Call, ...] = ()
        self._input, self._fed = text, 0
        while self._fed < len(text) and self._scanning:
            # No slice goes past the limit, so it is met at the same character however the text is cut.
            size = min(max(self._hold_limit - cursor.backlog, 0) + 1, _MAX_SLICE)
            cursor.extend(text[self._fed : self._fed + size])
            self._fed += size
            next(self._steps)
            if not held.is_holding:
                held.released.append(cursor.release())
            if cursor.backlog > self._hold_limit and self._walk.state is not State.ANSWER:
                self.reached_limit = True
                self._notes.add("it is longer than the hold limit, and the rest of the reply is not searched")
                calls = self._settle("length")
        return Recovered(self._released() + self._unfed(), calls)

    def finish(self, reason: str | None = "stop") -> Recovered:
        """`reason` is "stop" if the model ended by itself, "length" if it was cut, None if unknown."""
        if not self._scanning:
            return Recovered()
        self._cursor.ended = True
        with suppress(StopIteration):
            next(self._steps)
        calls = self._settle(reason)
        if reason == "length":
            self._notes.reword(CUT_OFF, "it was cut off at the token limit")
        return Recovered(self._released(), calls)

    def give_up(self) -> str:
        """Returns what is held, as text, and scans no more. An answer is still unwrapped."""
        in_answer = self._walk.state is State.ANSWER and getgeneratorstate(self._steps) == GEN_SUSPENDED
        if in_answer and not self._held.blocks:
            return ""
        self._scanning = False
        return self._released() + self._cursor.release_all() + self._unfed()

    def _unfed(self) -> str:
        text, self._input = self._input[self._fed :], ""
        return text

    def _released(self) -> str:
        text = "".join(self._held.released)
        self._held.released.clear()
        return text

    def _settle(self, reason: str | None) -> tuple[Call, ...]:
        self._scanning = False
        # The text is released only after the verdict, so that `give_up` still has it after an exception.
        text, made_up = self._split_at_result(self._cursor.unreleased())
        judge = Judge(text, "stop" if made_up else reason, self._tools, self._mode, self._echoes, self._notes)
        verdict = judge.verdict(self._held.blocks, made_up)
        self.doubt, self.broken, self.written = verdict.doubt, verdict.broken, self._cursor.release_all()
        self._replaced = text if verdict.calls or verdict.doubt else self.written
        self.replacement, self._before_held = verdict.replacement, "".join(self._held.released)
        self._held.released.append(without(verdict.call_spans, text if verdict.calls else self.written))
        if verdict.calls:
            self.dropped_result, after_calls = bool(made_up), text[verdict.call_spans[-1][1] :]
            last_calls = (text[start:end] for start, end in verdict.call_spans[-2:])
            piece = _CALL_ID.sub("", after_calls.strip())
            is_copy = any(piece in _CALL_ID.sub("", call) for call in last_calls)
            self.cut_copy = after_calls if is_copy else ""
            self.final_markup = self._final_markup(verdict, text)
        return verdict.calls

    def _final_markup(self, verdict: Judgement, text: str) -> tuple[Call, ...]:
        running, end, count = set(verdict.call_spans), len(text), 0
        for block in reversed(self._held.blocks):
            if not block.tagged or (block.start, block.end) not in running or text[block.end : end].strip():
                break
            end, count = block.start, count + len(block.calls)
        return verdict.calls[len(verdict.calls) - count :]

    def _split_at_result(self, held: str) -> tuple[str, str]:
        at = self._held.made_up_from
        # A value that ends after the marker shows that the marker is inside it.
        return (held, "") if at is None or closes_unopened_value(held[at:]) else (held[:at], held[at:])


def recover_calls(
    text: str,
    tools: Iterable[object],
    *,
    reason: str | None = "stop",
    mode: RecoverMode = DEFAULTS.recover,
    hold_limit: int = DEFAULTS.hold_limit,
) -> Recovered:
    """Recovers the calls in a whole reply."""
    scanner = Scanner(tools, mode=mode, hold_limit=hold_limit)
    early, late = scanner.feed(text), scanner.finish(reason)
    return Recovered(early.text + late.text, early.calls + late.calls)
