"""The bounded buffer: text goes in piece by piece, and comes out as text or as calls."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from inspect import GEN_SUSPENDED, getgeneratorstate
from typing import get_args

from toolfix.core.call import Call
from toolfix.core.settings import DEFAULTS, RecoverMode
from toolfix.core.tool import function_tools
from toolfix.recover.blocks import Block
from toolfix.recover.call import NotACall
from toolfix.recover.cursor import Cursor
from toolfix.recover.extent import Span, failed_calls, without
from toolfix.recover.tools import Toolset
from toolfix.recover.walk import CUT_OFF, Walk

_MAX_SLICE = 4096
_AT_TOKEN_LIMIT = "it was cut off at the token limit"


@dataclass(slots=True)
class Recovered:
    text: str = ""
    calls: tuple[Call, ...] = ()


class Scanner:
    """Recovers the calls in one streamed reply."""

    def __init__(
        self,
        tools: Iterable[object] | Toolset,
        *,
        mode: RecoverMode = DEFAULTS.recover,
        hold_limit: int = DEFAULTS.hold_limit,
        expects_envelope: bool = False,
    ) -> None:
        if mode not in get_args(RecoverMode.__value__):
            raise ValueError(f"mode must be all, marked or strict, not {mode!r}")
        if hold_limit < 1:
            raise ValueError("hold_limit must be at least 1")
        self._tools = tools if isinstance(tools, Toolset) else Toolset(function_tools(tools))
        self._hold_limit = hold_limit
        self._cursor = Cursor()
        self._walk = Walk(self._cursor, self._tools, mode, expects_envelope=expects_envelope)
        self._steps = self._walk.run()
        self._scanning = bool(self._tools.by_name) or expects_envelope
        self._input, self._fed = "", 0  # kept here so that `give_up` loses nothing after an exception
        self._was_cut = False
        self.reached_limit = False
        self.broken: NotACall | None = None  # after `finish`: why text that was meant as a call is not one
        self.written = ""  # after `finish`: the text that was held, calls and all
        self.prose = ""  # after `finish`: the same without its calls, good or broken

    @property
    def notes(self) -> list[str]:
        """Why text that resembled a call stays text."""
        return [
            _AT_TOKEN_LIMIT if note == CUT_OFF and self._was_cut else note for note in self._walk.notes.all()
        ]

    def feed(self, text: str) -> Recovered:
        """Returns what can be passed on now. Calls come early only at the hold limit."""
        cursor, walk = self._cursor, self._walk
        if self._scanning and not walk.holding and cursor.passes(text):
            return Recovered(text)
        calls: tuple[Call, ...] = ()
        self._input, self._fed = text, 0
        while self._fed < len(text) and self._scanning:
            # No slice goes past the limit, so it is met at the same character however the text is cut.
            size = min(max(self._hold_limit - cursor.backlog, 0) + 1, _MAX_SLICE)
            cursor.extend(text[self._fed : self._fed + size])
            self._fed += size
            next(self._steps)
            if not walk.holding:
                walk.released.append(cursor.release())
            if cursor.backlog > self._hold_limit and not walk.in_answer:
                self.reached_limit = True
                walk.notes.add("it is longer than the hold limit, and the rest of the reply is not searched")
                calls = self._settle(None)
        return Recovered(self._released() + self._unfed(), calls)

    def finish(self, reason: str | None = "stop") -> Recovered:
        """`reason` is "stop" if the model ended by itself, "length" if it was cut, None if unknown."""
        if not self._scanning:
            return Recovered()
        self._cursor.ended, self._was_cut = True, reason == "length"
        with suppress(StopIteration):
            next(self._steps)
        calls = self._settle(reason)
        return Recovered(self._released(), calls)

    def give_up(self) -> str:
        """Returns what is held, as text, and scans no more. An answer is still unwrapped."""
        if self._walk.in_answer and not self._walk.blocks and getgeneratorstate(self._steps) == GEN_SUSPENDED:
            return ""
        self._scanning = False
        return self._released() + self._cursor.release_all() + self._unfed()

    def _unfed(self) -> str:
        text, self._input = self._input[self._fed :], ""
        return text

    def _released(self) -> str:
        text = "".join(self._walk.released)
        self._walk.released.clear()
        return text

    def _settle(self, reason: str | None) -> tuple[Call, ...]:
        walk = self._walk
        self._scanning = False
        walk.drop_drafts()
        good = []
        for block in walk.blocks:
            if block.cut or (block.unclosed and reason != "stop"):
                walk.notes.add(CUT_OFF)
            if block.unclosed and reason != "stop":
                continue
            if block.calls:
                good.append(block)
            elif reason == "stop" or not block.cut:
                self.broken = self.broken or block.failure
        calls = tuple(self._tools.mend(call) for block in good for call in block.calls)
        held = self.written = self._cursor.release_all()
        replaceable = [span for block in walk.blocks for span in _spans(block, held)]
        self.prose = "".join(walk.released) + without(replaceable, held)
        walk.released.append(without(((block.start, block.end) for block in good), held))
        return calls


def _spans(block: Block, held: str) -> list[Span]:
    if block.calls:
        return [(block.start, block.end)]
    found = failed_calls(held[block.start : len(held) if block.cut else block.end])
    return [(block.start + start, block.start + end) for start, end in found]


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
