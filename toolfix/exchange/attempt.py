"""One generation: its records go through the scanner and the gate, and at its end it has a result."""

from collections.abc import Callable
from dataclasses import replace

from toolfix.arguments.toolset import Toolset
from toolfix.core import envelope
from toolfix.core.fault import ANNOUNCED_CALL, MAX_QUOTED, Question
from toolfix.core.message import Call, tool_results
from toolfix.core.notice import Notice
from toolfix.core.wire_json import readable
from toolfix.dialects.common import optional_count
from toolfix.dialects.neutral import Ending, Part, Record
from toolfix.exchange.text_start import TextStart
from toolfix.record.report import Report
from toolfix.recover.scanner import Recovered, ReplyScanner
from toolfix.reply.formatted_answer import FormattedAnswer
from toolfix.reply.gate import CallGate
from toolfix.reply.loops import looping_calls
from toolfix.reply.trimming import MADE_UP, RUNAWAY, NoTrimming, Trimming
from toolfix.request.plan import Draft, Plan
from toolfix.retry.announcements import is_an_answer
from toolfix.retry.result import Result


class Attempt:
    def __init__(self, plan: Plan, draft: Draft, report: Report) -> None:
        self.draft = draft
        self.ending = Ending()
        self.is_streamed = plan.request.stream or draft.streams_anyway
        self._request = plan.request
        self._fault = plan.fault
        self._report = report
        tools = Toolset(plan.request.callable_tools)
        unsticks = plan.settings.unstick and bool(plan.request.callable_tools)
        self._trimming = Trimming(draft.history, plan.settings.hold_limit) if unsticks else NoTrimming()
        self._gate = CallGate(plan.request, tools, looping_calls(draft.history) if _minds_loops(plan) else ())
        self._scanner = ReplyScanner(
            tools,
            mode=plan.settings.recover,
            hold_limit=plan.settings.hold_limit,
            expects_envelope=draft.asks_for_envelope,
            tool_results=tool_results(draft.history),
            ends_at_result=unsticks,
        )
        self._formatted = FormattedAnswer() if draft.wraps_format else None
        self._written = TextStart(MAX_QUOTED)
        self._prose = TextStart(plan.settings.hold_limit)
        self._closing: list[Part] = []  # what the closing records carried that need not be held
        self._held_back: list[Part] = []
        self._held_back_size = 0
        self._held_to_end = Part()
        self._fully_scanned = True
        self._has_thinking = False

    @property
    def trimmed(self) -> list[Notice]:
        return self._trimming.notices

    @property
    def has_closing_reason(self) -> bool:
        return any(record.reason or record.last for record in self.ending.records)

    @property
    def is_plainly_no_call(self) -> bool:
        """Whether a second try after an announcement has turned into an answer, which nobody will get."""
        fault = self._fault
        if not (fault and fault.kind == ANNOUNCED_CALL) or self._gate.passed or self._gate.waiting:
            return False
        return is_an_answer(str(self._prose), fault.written)

    def read(self, record: Record) -> Part:
        """Returns what can be passed on now."""
        self._report.model_wrote(record.part)
        part = self._read_part(self._trimming.written(record.part))
        part.logprobs = record.part.logprobs
        if not record.closing:
            return part
        self._closing.append(part)
        self.ending.records.append(record)
        self.ending.reason = record.reason or self.ending.reason
        self.ending.usage |= record.usage or {}
        return Part()

    def hold_back(self, part: Part) -> int:
        """Keeps a second try's output until it proves good. Returns how many characters are kept."""
        if part:
            self._held_back.append(part)
            self._held_back_size += len(part.text) + len(part.thinking)
        return self._held_back_size

    def give_up(self) -> Part:
        """Returns the held text. With a record missing, no call could be trusted."""
        self._fully_scanned = False
        return Part(self._scanner.give_up())

    def finish(self, error: str | None) -> Result:
        scanner, ending, request = self._scanner, self.ending, self._request
        if request.max_tokens and ending.usage.get("output", 0) >= request.max_tokens:
            ending.reason = "length"
        # A client's stop sequence ends a reply with "stop" too, wherever it falls.
        may_be_cut = error or (request.has_stop and ending.reason == "stop")
        late = self._read_part(self._trimming.last_written(may_drop=not error))
        recovered = self._scan(scanner.finish, None if may_be_cut else ending.reason)
        # A reply that broke off makes no calls: what it did not get to say might have taken them back.
        last = Part(scanner.written) if error and recovered.calls else self._passed(recovered)
        self._held_to_end = Part.joined([late, last, self._last_calls(may_drop=not error)])
        if not error:
            self._close_after_trimming()
        self._held_to_end.text += self._unwrapped_rest(is_whole=not error and ending.reason != "length")
        beside_doubt = (str(self._prose) + scanner.prose)[:MAX_QUOTED] if scanner.doubt else ""
        self._prose.add(self._held_to_end.text.removeprefix(late.text))
        if scanner.reached_limit:
            self._report.tell(Notice("limit", "held text reached toolfix_hold_limit and was released"))
        self._report.attempt_ended(
            ending.reason, [*scanner.notes, *self._gate.notes(), *filter(None, [error])]
        )
        return Result(
            error=error,
            reason=ending.reason,
            output_tokens=ending.usage.get("output"),
            sizing=self.draft.sizing,
            written=str(self._written),
            prose=str(self._prose),
            prose_beside_doubt=beside_doubt,
            has_thinking=self._has_thinking,
            resembles_call=bool(scanner.notes),
            held=scanner.written,
            valid_calls=(*self._gate.passed, *(call for call in recovered.calls if error and not call.error)),
            invalid_calls=tuple(call for call in self._gate.waiting if call.error),
            looping_calls=tuple(self._gate.waiting) if self._gate.is_looping else (),
            broken=scanner.broken,
            doubt=scanner.doubt,
            was_constrained=self.draft.is_constrained,
            fully_scanned=self._fully_scanned and not scanner.reached_limit,
        )

    def last_prose(self) -> Part:
        """What came with the ending, and stays whatever a second try brings."""
        closing, self._closing = self._closing, []
        return Part.joined(closing)

    def held_prose(self, calls: tuple[Call, ...]) -> Part:
        """What was held beside the calls that a second try has replaced with these."""
        scanner = self._scanner
        # In a reply that broke off, all held text may be the call.
        is_whole = self.has_closing_reason or scanner.broken or scanner.doubt
        return Part(scanner.text_beside(calls) if is_whole else "")

    def in_its_list(self, second: Part) -> Part:
        """Puts a second try's call between the clear calls that shared a list with the unclear one."""
        earlier, later = self._scanner.replacement.earlier, self._scanner.replacement.later
        if not (earlier or later):
            return second
        admitted = self._gate.admit((*earlier, *second.calls, *later))
        return Part.joined([replace(second, calls=()), admitted, self._gate.open()])

    def rest(self) -> Part:
        """All that has not been passed on."""
        held = [*self._held_back, self.last_prose(), self._held_to_end]
        self._held_back, self._held_to_end = [], Part()
        held += [Part(self._scanner.give_up() + self._unwrapped_rest()), self._last_calls(may_drop=False)]
        return Part.joined([*held, self._gate.open(), self._trimming.last_written(may_drop=False)])

    def _read_part(self, written: Part) -> Part:
        part = self._read_native_calls(written) if written.calls else self._read_text(written.text)
        part.thinking = written.thinking
        self._has_thinking = self._has_thinking or bool(written.thinking.strip())
        self._written.add(written.text)
        self._prose.add(part.text)
        return part

    def _last_calls(self, *, may_drop: bool) -> Part:
        # On two of the /v1 routes, a native call hides that the reply ran into the token limit.
        limit = optional_count(self._request.body.get("max_tokens"))
        is_cut = self.ending.reason == "length" or bool(limit and self.ending.usage.get("output", 0) >= limit)
        return self._gate.admit(self._trimming.last_calls(may_drop=may_drop and is_cut))

    def _close_after_trimming(self) -> None:
        """What was cut at the token limit is gone, and some clients discard the calls of a cut reply."""
        if self._scanner.dropped_result:
            self.trimmed.append(MADE_UP)
        if RUNAWAY in self.trimmed:
            self._held_to_end.text = self._held_to_end.text.removesuffix(self._scanner.cut_copy)
        if self.ending.reason == "length" and (MADE_UP in self.trimmed or RUNAWAY in self.trimmed):
            self.ending.reason = "stop"

    def _read_text(self, text: str) -> Part:
        if self._formatted:
            text = self._formatted.feed(text)
            if self._formatted.is_answer:
                return Part(text)  # it is the client's data, in which nothing is a call
        return self._passed(self._scan(self._scanner.feed, text))

    def _unwrapped_rest(self, *, is_whole: bool = False) -> str:
        return self._formatted.finish(is_whole=is_whole) if self._formatted else ""

    def _read_native_calls(self, written: Part) -> Part:
        if not all(call.name for call in written.calls):
            raise ValueError("a call has no name")  # a fragment, which only the client can put together
        first = written.calls[0]
        if self.draft.asks_for_envelope and envelope.is_one(first.arguments):
            # Where a template's call tag is a brace, Ollama takes an envelope that names a tool for a call.
            return self._passed(self._scan(self._scanner.feed, written.text + readable(first.arguments)))
        # Beside a native call, text that looks like one is only text.
        text = self._scanner.give_up() + self._scan(self._scanner.feed, written.text).text
        admitted = self._admit(tuple(map(self._gate.check_native, written.calls)))
        return replace(admitted, text=text + admitted.text)

    def _passed(self, recovered: Recovered) -> Part:
        if not recovered.calls:
            return Part(recovered.text)
        admitted = self._admit(recovered.calls)
        return replace(admitted, text=recovered.text + admitted.text)

    def _admit(self, calls: tuple[Call, ...]) -> Part:
        return self._gate.admit(self._trimming.calls(calls))

    def _scan[T](self, step: Callable[[T], Recovered], argument: T) -> Recovered:
        try:
            return step(argument)
        except Exception as bug:
            self._report.tell(Notice("bug", "the scanner failed, so the reply passes as text", bug=bug))
            return Recovered(self.give_up().text)


def _minds_loops(plan: Plan) -> bool:
    """A call that mends another fault is not questioned."""
    is_in_question = not plan.fault or plan.fault.question is Question.INSTEAD
    return plan.settings.unstick and plan.settings.second_tries > 0 and is_in_question
