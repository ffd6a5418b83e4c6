"""One generation: its records go through the scanner, and at its end it is judged."""

from collections.abc import Callable

from toolfix.constrain.plan import Turn
from toolfix.core.settings import Settings
from toolfix.dialects.neutral import Ending, Part, Record, Request
from toolfix.exchange import faults
from toolfix.exchange.faults import Fault
from toolfix.exchange.gate import CallGate
from toolfix.exchange.report import AttemptReport, Event, Report
from toolfix.recover.call import UnknownTool
from toolfix.recover.scanner import Recovered, Scanner
from toolfix.recover.tools import Toolset


class Attempt:
    def __init__(self, turn: Turn, request: Request, settings: Settings, report: Report) -> None:
        self.turn = turn
        self.account = AttemptReport(turn.change, turn.instructions, turn.schema)
        self.ending = Ending()
        self.status: int | None = None
        self.error_body = b""
        self.error: str | None = None
        self.fault: Fault | None = None
        self.complete = False  # its closing reason has come
        self._request = request
        self._report = report
        tools = self._tools = Toolset(request.callable_tools)
        self._gate = CallGate(request, tools)
        self._scanner = Scanner(
            tools,
            mode=settings.recover,
            hold_limit=settings.hold_limit,
            expects_envelope=turn.schema is not None,
        )
        self._closing: list[Part] = []  # what the closing records carried that need not be held
        self._held_to_end = Part()
        self._has_text = False
        self._beyond_repair = False

    def read(self, record: Record) -> Part:
        """Returns what can be passed on now."""
        written = record.part
        if not all(call.name for call in written.calls):
            raise ValueError("a call has no name")  # a fragment, which only the client can put together
        self.account.written.add(written)
        if written.calls:
            # Beside a native call, text that looks like one is only text.
            text = self._scanner.give_up()
            text += self._scan(self._scanner.feed, written.text).text
            admitted = self._gate.admit(tuple(map(self._gate.check_native, written.calls)))
            part = Part(text + admitted.text, written.thinking, admitted.calls)
        else:
            part = self._passed(self._scan(self._scanner.feed, written.text))
            part.thinking = written.thinking
        self._has_text = self._has_text or bool(part.text.strip())
        if not record.closing:
            return part
        self._closing.append(part)
        self.ending.records.append(record)
        self.ending.reason = record.reason or self.ending.reason
        self.ending.usage |= record.usage or {}
        self.complete = self.complete or record.reason is not None or record.last
        return Part()

    def give_up(self) -> Part:
        """Returns the held text. With a record missing, no call could be trusted."""
        self._beyond_repair = True
        return Part(self._scanner.give_up())

    def judge(self, *, retryable_error: bool) -> None:
        """Ends the scan, and sets `fault` if a second try could help."""
        scanner, ending = self._scanner, self.ending
        if self._request.max_tokens and ending.usage.get("output", 0) >= self._request.max_tokens:
            ending.reason = "length"
        # A client's stop sequence ends a reply with "stop" too, wherever it falls.
        may_be_cut = self.error or (self._request.has_stop and ending.reason == "stop")
        recovered = self._scan(scanner.finish, None if may_be_cut else ending.reason)
        has_valid_call = self._gate.opened or any(call.error is None for call in recovered.calls)
        # A reply that broke off makes no calls: what it did not get to say might have taken them back.
        last = Part(scanner.written) if self.error and recovered.calls else self._passed(recovered)
        self._held_to_end = last
        if not (has_valid_call or self._beyond_repair or scanner.reached_limit):
            if self.error:
                self.fault = faults.PARSER_ERROR if retryable_error else None
            elif ending.reason in ("stop", None):
                self.fault = self._find_fault(self._has_text or bool(last.text.strip()))
        if scanner.reached_limit:
            self._report.tell(Event("limit", "held text reached toolfix_hold_limit and was released"))
        self.account.reason = ending.reason
        notes = [*scanner.notes, self.error, self.fault.complaint if self.fault else None]
        self.account.notes += filter(None, notes)

    @property
    def is_good(self) -> bool:
        """Whether, as a second try, it should replace the first."""
        if self.error or self.fault or self._beyond_repair:
            return False
        if self._gate.opened:
            return True
        is_answer = self._has_text and not (self._scanner.written.strip() or self._scanner.reached_limit)
        is_whole = self.ending.reason == "stop" and (self._has_text or bool(self._held_to_end.text.strip()))
        return self._request.choice.mode != "required" and (is_answer or is_whole)

    def last_prose(self) -> Part:
        """What came with the ending, and stays whatever a second try brings."""
        closing, self._closing = self._closing, []
        return Part.joined(closing)

    def held_prose(self) -> Part:
        """What was held beside the failed calls. After an error, the held text is itself the failed call."""
        return Part("" if self.error and not self._scanner.broken else self._scanner.prose)

    def rest(self) -> Part:
        """All that has not been passed on."""
        held, self._held_to_end = self._held_to_end, Part()
        return Part.joined([self.last_prose(), held, Part(self._scanner.give_up()), self._gate.open()])

    def _find_fault(self, has_text: bool) -> Fault | None:
        if self._gate.waiting:
            return faults.invalid(self._gate.waiting, self._tools)
        broken = self._scanner.broken
        # A second try offers only functions: it would trade a call to another kind of tool for a wrong one.
        is_other_tool = isinstance(broken, UnknownTool) and broken.name.endswith(self._request.other_tools)
        if broken and not is_other_tool:
            return faults.unreadable(broken)
        if self._request.choice.mode == "required":
            return faults.NO_CALL
        # One token is the end of the turn itself. A /v1 stream may not count at all.
        return faults.EMPTY if not has_text and self.ending.usage.get("output", 2) > 1 else None

    def _passed(self, recovered: Recovered) -> Part:
        if not recovered.calls:
            return Part(recovered.text)
        admitted = self._gate.admit(recovered.calls)
        return Part(recovered.text + admitted.text, "", admitted.calls)

    def _scan[T](self, step: Callable[[T], Recovered], argument: T) -> Recovered:
        try:
            return step(argument)
        except Exception as bug:
            self._report.tell(Event("bug", "the scanner failed, so the reply passes as text", bug=bug))
            return Recovered(self.give_up().text)
