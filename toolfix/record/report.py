"""Listens to one exchange. It passes notices on at once, and keeps the rest for the flow's record."""

from collections.abc import Callable
from dataclasses import dataclass, field

from toolfix.core import envelope
from toolfix.core.call import NATIVE, Call
from toolfix.core.fault import Fault
from toolfix.core.notice import Notice
from toolfix.dialects.draft import Draft
from toolfix.dialects.neutral import Part
from toolfix.record.excerpt import Transcript

MAX_NOTICES = 64


@dataclass(slots=True)
class AttemptReport:
    draft: Draft
    request: bytes
    written: Transcript = field(default_factory=Transcript)
    reason: str | None = None
    notes: list[str] = field(default_factory=list)
    was_judged: bool = False  # false for one that was refused and sent again


class Report:
    def __init__(self, listener: Callable[[Notice], None] = lambda notice: None) -> None:
        self.notices: list[Notice] = []
        self.attempts: list[AttemptReport] = []
        self.sent = Transcript()
        self.error = ""
        self._listener = listener

    def tell(self, *notices: Notice) -> None:
        for notice in notices:
            # A flood of calls must not crowd out a later warning or failure.
            is_new_kind = all(kept.kind != notice.kind for kept in self.notices)
            if len(self.notices) < MAX_NOTICES or is_new_kind:
                self.notices.append(notice)
            self._listener(notice)

    def asked(self, draft: Draft, request: bytes, notices: list[Notice]) -> None:
        self.attempts.append(AttemptReport(draft, request))
        told = {notice.detail for notice in self.notices}  # each turn is prepared anew, with the same notices
        self.tell(*(notice for notice in notices if notice.detail not in told))

    def model_wrote(self, part: Part) -> None:
        self.attempts[-1].written.add(part)

    def attempt_ended(self, reason: str | None, notes: list[str]) -> None:
        self.attempts[-1].reason, self.attempts[-1].notes = reason, notes

    def attempt_judged(self, fault: Fault | None) -> None:
        self.attempts[-1].was_judged = True
        if fault and fault.complaint:
            self.attempts[-1].notes.append(fault.complaint)

    def client_got(self, part: Part) -> None:
        self.sent.add(part)
        if part.calls:
            self.tell(*map(self._about, part.calls))

    def client_got_error(self, message: str) -> None:
        self.error = message

    def _about(self, call: Call) -> Notice:
        mended = f" (mended: {', '.join(call.repairs)})" if call.repairs else ""
        flaw = ", which fails its schema" if call.error else ""
        if call.format == NATIVE:
            detail = f"native call to {call.name}{mended}{flaw}"
            return Notice("repaired" if mended else "passed", detail, NATIVE, call.repairs)
        was_asked_for = call.format == envelope.FORMAT and any(a.draft.is_constrained for a in self.attempts)
        detail = f"recovered {call.name} from {call.format} text{mended}{flaw}"
        is_repair = mended or not was_asked_for
        return Notice("recovered" if is_repair else "unwrapped", detail, call.format, call.repairs)
