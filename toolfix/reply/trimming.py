"""Takes out of a reply what would lead the agent astray. The flow's record keeps all of it."""

from collections.abc import Sequence

from toolfix.core.message import Call, Message, tool_results
from toolfix.core.notice import Notice
from toolfix.dialects.neutral import Part
from toolfix.reply.native_results import MadeUpResult
from toolfix.reply.placeholders import has_placeholder
from toolfix.reply.runaway import Runaway


def _trimmed(reason: str, dropped: str) -> Notice:
    return Notice("trimmed", f"{reason}: dropped {dropped}", reason)


MADE_UP = _trimmed("made-up result", "a result that the model wrote itself, and what followed it")
RUNAWAY = _trimmed("runaway", "the copies of a call that the model kept writing")
PREMATURE = _trimmed("premature call", "a call with a placeholder for a result, and the calls after it")


class NoTrimming:
    def __init__(self) -> None:
        self.notices: list[Notice] = []

    def written(self, part: Part) -> Part:
        """What is read now of a part that Ollama sent."""
        return part

    def last_written(self, *, may_drop: bool) -> Part:
        return Part()

    def calls(self, calls: tuple[Call, ...]) -> tuple[Call, ...]:
        """Those that go on now, of the calls that were read."""
        return calls

    def last_calls(self, *, may_drop: bool) -> tuple[Call, ...]:
        return ()


class Trimming(NoTrimming):
    def __init__(self, history: Sequence[Message], hold_limit: int) -> None:
        super().__init__()
        self._history = history
        self._made_up = MadeUpResult(tool_results(history), hold_limit)
        self._runaway = Runaway()
        self._has_call = False

    def written(self, part: Part) -> Part:
        return self._made_up.feed(part)

    def last_written(self, *, may_drop: bool) -> Part:
        is_dropped, held = may_drop and self._made_up.ends_reply, self._made_up.release()
        self.notices += [MADE_UP] if is_dropped else []
        return Part() if is_dropped else held

    def calls(self, calls: tuple[Call, ...]) -> tuple[Call, ...]:
        return self._runaway.feed(tuple(filter(self._is_due, calls)))

    def last_calls(self, *, may_drop: bool) -> tuple[Call, ...]:
        is_dropped, copies = may_drop and self._runaway.has_too_many, self._runaway.release()
        self.notices += [RUNAWAY] if is_dropped else []
        return () if is_dropped else copies

    def _is_due(self, call: Call) -> bool:
        """The first call always is, so a model that does mean such a value can send it in its next turn."""
        if PREMATURE not in self.notices and self._has_call and has_placeholder(call, self._history):
            self.notices.append(PREMATURE)
        self._has_call |= call.error is None
        return PREMATURE not in self.notices
