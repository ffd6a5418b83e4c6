"""Carries one request through its attempts, so that the client sees a single well-formed reply."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from toolfix.core.context_facts import Loaded
from toolfix.core.notice import Notice
from toolfix.dialects.framing import RECORD_LIMIT
from toolfix.dialects.neutral import Part, Record
from toolfix.dialects.server_reply import ServerReply
from toolfix.exchange.attempt import Attempt
from toolfix.exchange.client_reply import ClientReply
from toolfix.exchange.delivery import Delivery
from toolfix.exchange.events import (
    NEXT,
    Action,
    Ask,
    Asked,
    Data,
    End,
    Event,
    Finish,
    Head,
    Phase,
    Start,
    Stop,
    Tick,
)
from toolfix.exchange.memory import ModelMemory
from toolfix.record.report import Report
from toolfix.request.context.cut_prompts import cut_prompt_warning
from toolfix.request.plan import Plan
from toolfix.retry.questions import DID_NOT_HELP, Question, WasACallLost
from toolfix.retry.refusals import Refuse, Resend
from toolfix.retry.result import Failure, Result, is_parser_error
from toolfix.retry.verdict import DeliverFirst, DeliverSecond, SecondTry, verdict

STOPPING = "toolfix is stopping"
UNFINISHED = "Ollama stopped before the end of its reply"
UNREADABLE = "toolfix could not read Ollama's reply; its log says why"

type Actions = Iterator[Action]


class Exchange:
    def __init__(self, plan: Plan, memory: ModelMemory, report: Report) -> None:
        self._phase = Phase.NEW
        self._plan = plan
        self._memory = memory
        self._report = report
        self._client = ClientReply(plan.dialect, plan.request, plan.settings.hold_limit, report)
        self._delivery = Delivery(plan, self._client, report)
        self._asked: list[Question] = []  # one for each second try
        # These are replaced with every turn.
        self._attempt: Attempt
        self._reply: ServerReply
        self._loaded: Loaded | None = None

    @property
    def phase(self) -> Phase:
        return self._phase

    def handle(self, event: Event) -> list[Action]:
        """An event that the phase has no use for, such as data after the last record, is ignored."""
        return list(self._handle(event))

    def _handle(self, event: Event) -> Actions:
        match self._phase, event:
            case Phase.READING | Phase.REFUSED, Data():
                return self._read(deque(self._reply.framer.feed(event.data)))
            case Phase.NEW, Start():
                return self._ask(self._memory.inform(replace(self._plan, model=event.model)))
            case Phase.PREPARING, Asked():
                self._on_asked(event)
            case Phase.WAITING, Head():
                return self._on_head(event)
            case Phase.WAITING, End():
                return self._conclude(Failure(event.broken or UNFINISHED, status=None))
            case Phase.READING | Phase.REFUSED, End():
                return self._read(deque(), event)
            case Phase.PASSING, Data():
                return self._client.send(event.data)
            case Phase.PASSING, End():
                return self._end_passing(event.broken)
            case Phase.PASSING, Stop():
                return self._end_passing(STOPPING)
            case Phase.DONE | Phase.PASSING, _:
                pass
            case _, Tick():
                return self._client.keep_alive()
            case _, Stop():
                return self._on_stop()
        return iter(())

    def _enter(self, phase: Phase) -> None:
        assert phase in NEXT[self._phase], f"{phase} cannot follow {self._phase}"
        self._phase = phase

    def _ask(self, plan: Plan) -> Actions:
        self._plan = plan
        self._enter(Phase.PREPARING)
        yield Ask(plan)

    def _finish(self) -> Actions:
        self._enter(Phase.DONE)
        yield Finish()

    def _on_asked(self, event: Asked) -> None:
        draft = event.turn.draft
        self._enter(Phase.WAITING)
        checks_for_loops = all(question.checks_for_loops for question in self._asked)
        self._attempt = Attempt(self._plan, draft, self._report, checks_for_loops=checks_for_loops)
        self._report.asked(self._plan, draft, event.turn.body, self._memory.note_asked(draft))

    def _on_head(self, head: Head) -> Actions:
        draft = self._attempt.draft
        is_reply = not (draft.sizing and draft.sizing.is_trial)
        self._enter(Phase.READING if is_reply and head.status == 200 else Phase.REFUSED)
        self._reply = ServerReply(draft.dialect, head.status, stream=is_reply and draft.is_streamed)
        self._loaded = head.loaded
        self._memory.note_head(draft, head.loaded)
        if is_reply and not self._asked:
            yield from self._client.base_on(head)

    def _note_token(self) -> None:
        if not self._attempt.has_begun:
            self._attempt.has_begun = True
            self._report.tell(*self._memory.note_first_token(self._attempt.draft, self._loaded))

    def _read(self, frames: deque[bytes], end: End | None = None) -> Actions:
        """Reads Ollama's answer, and fails open on any bug. A frame leaves `frames` once it is dealt with."""
        try:
            if end:
                yield from self._read_end(frames, end.broken)
                return
            yield from self._read_frames(frames)
            if self._reply.framer.overflowing and self._phase in (Phase.READING, Phase.REFUSED):
                self._report.tell(
                    Notice(
                        "limit",
                        f"a record of over {RECORD_LIMIT >> 20} MiB is passed on unread",
                        remedy="ask for a streamed reply",
                    )
                )
                yield from self._fail_open(b"")
        except Exception as bug:
            self._report.tell(
                Notice("bug", "the reply could not be rewritten, so it passes as it comes", bug=bug)
            )
            yield from self._fail_open(b"".join(frames))
            if end and self._phase is Phase.PASSING:
                yield from self._end_passing(end.broken)

    def _read_frames(self, frames: deque[bytes]) -> Actions:
        while frames and self._phase is Phase.READING:
            record = self._reply.record(frames[0])
            if record and (record.part or record.closing):
                self._note_token()
            if not record:
                yield from self._on_unreadable(frames[0])
            elif record.error:
                yield from self._conclude(Failure(record.error))
            elif record.closing:
                self._attempt.read(record)
                yield from self._conclude() if record.last else ()
            elif self._is_not_ours_to_judge(record):
                yield from self._fail_open(frames[0])
                yield from self._finish()
            else:
                yield from self._pass_on(self._attempt.read(record), record)
            frames.popleft()

    def _read_end(self, frames: deque[bytes], broken: str | None) -> Actions:
        reply, rest = self._reply, self._reply.framer.rest()
        if self._phase is Phase.REFUSED:
            frames.append(rest)
            is_trial = reply.status == 200
            yield from self._conclude(
                None if is_trial else Failure(reply.error_message(rest), reply.status, rest)
            )
            return
        if last := reply.last_frame(rest, broken=bool(broken)):
            frames.append(last)
            yield from self._read_frames(frames)
        if self._phase is not Phase.READING:
            return
        if self._attempt.has_closing_reason:
            yield from self._conclude()
            return
        is_clean = reply.is_stream and not broken and bool(last or not rest.strip())
        closed_early = is_clean and self._attempt.draft.dialect.hides_errors
        yield from self._conclude(Failure(broken or UNFINISHED, closed_early=closed_early))

    @property
    def _can_forward_bytes(self) -> bool:
        """Whether Ollama's bytes would make sense to the client as they are."""
        return not self._asked and self._delivery.is_clients_api(self._attempt)

    def _is_not_ours_to_judge(self, unfinished: Record) -> bool:
        """An unfinished whole reply passes if it has no tools, or only shows the rendered prompt."""
        if self._reply.is_stream or not self._can_forward_bytes:
            return False
        return not self._plan.request.tools or "_debug_info" in unfinished.data

    def _pass_on(self, part: Part, record: Record | None = None) -> Actions:
        if not self._asked:
            yield from self._client.write(part, record if self._can_forward_bytes else None)
        elif self._attempt.hold_back(part) > self._plan.settings.hold_limit:
            yield from self._conclude(Failure("the second try passed toolfix_hold_limit"))
        elif self._asked[-1].is_hopeless(self._attempt.pipeline.findings):
            yield from self._conclude()
        if (
            self._phase is Phase.READING
            and self._reply.is_stream
            and self._attempt.pipeline.findings.repeats_in
        ):
            self._attempt.cut()
            yield from self._conclude()

    def _on_unreadable(self, frame: bytes) -> Actions:
        if self._reply.is_stream and self._can_forward_bytes:
            yield from self._client.write(self._attempt.pipeline.stop_scanning())
            yield from self._client.send(frame)
        else:
            start = frame[:200].decode(errors="replace")
            yield from self._conclude(Failure(f"Ollama sent something that is not JSON: {start}"))

    def _fail_open(self, unread: bytes) -> Actions:
        if not self._can_forward_bytes:
            attempt = self._attempt
            result = Result(
                attempt.draft, attempt.pipeline.findings, attempt.ending, Failure(UNREADABLE), True
            )
            yield from self._deliver_first(result)
            return
        self._enter(Phase.PASSING)
        closing = b"".join(record.raw for record in self._attempt.ending.records if record.raw not in unread)
        yield from self._client.hand_over(self._attempt.rest(), closing + unread + self._reply.framer.rest())

    def _end_passing(self, broken: str | None) -> Actions:
        yield from self._client.break_off(broken) if broken else ()
        yield from self._finish()

    def _on_stop(self) -> Actions:
        self._report.tell(Notice("left", "toolfix stopped before the end of the reply"))
        yield from self._delivery.interrupt(STOPPING, self._attempt if self._phase is Phase.READING else None)
        yield from self._finish()

    def _conclude(self, failure: Failure | None = None) -> Actions:
        """The attempt has ended, and its verdict decides what follows."""
        # Go words a request that it cannot read like a call that it cannot read.
        if failure and failure.status != 400 and is_parser_error(failure.message):
            self._note_token()
        attempt, plan = self._attempt, replace(self._plan, context=self._memory.context)
        result = attempt.finish(failure)
        outcome = verdict(result, plan, self._asked)
        if not isinstance(outcome, Resend | Refuse):
            self._learn(result, outcome.question)
        match outcome:
            case Resend():
                self._delivery.note_refusal(attempt, result)
                self._report.tell(*self._memory.note_resend(outcome))
                if not self._asked:
                    self._client.forget_head()
                yield from self._ask(outcome.plan)
            case Refuse(message, warning):
                self._report.tell(self._memory.once(warning))
                yield from self._delivery.overflow(message)
                yield from self._finish()
            case SecondTry(question):
                yield from self._delivery.set_aside(attempt, result)
                self._asked.append(question)
                self._report.tell(Notice("retried", f"second try after: {question.reason}", question.reason))
                yield from self._ask(replace(plan, question=question))
            case DeliverSecond():
                yield from self._delivery.second_try(attempt, result, self._asked[0])
                yield from self._finish()
            case DeliverFirst():
                yield from self._deliver_first(result)

    def _deliver_first(self, last: Result) -> Actions:
        if self._asked:
            self._report.tell(DID_NOT_HELP if last.failure else self._asked[-1].if_declined)
        yield from self._delivery.first_attempt(self._attempt, last)
        yield from self._finish()

    def _learn(self, result: Result, fault: Question | None) -> None:
        self._report.attempt_judged(fault.complaint if fault else "")
        if self._asked:
            if isinstance(self._asked[-1], WasACallLost) and not result.failure:
                self._memory.note_search_for_lost_call(result)
            return  # a second try says nothing about the size of the conversation
        if result.status is None:
            self._memory.note_unreachable()
        if (fault or not result.failure) and not result.ending.is_cut_by_toolfix:
            self._memory.note_first_attempt(result.draft, result.ending.usage)
            self._report.tell(*cut_prompt_warning(self._plan, result.ending.usage.get("input", 0)))
