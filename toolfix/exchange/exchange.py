"""Carries one request through its attempts, so that the client sees a single well-formed reply."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from toolfix.core.context_facts import Loaded
from toolfix.core.fault import Fault, Question
from toolfix.core.notice import Notice
from toolfix.dialects.framing import RECORD_LIMIT
from toolfix.dialects.neutral import Part, Record
from toolfix.dialects.server_reply import OllamaReply
from toolfix.exchange.attempt import Attempt
from toolfix.exchange.client_reply import ClientReply
from toolfix.exchange.delivery import Delivery, Finished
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
from toolfix.retry.faults import is_parser_error
from toolfix.retry.refusals import Refuse, Resend
from toolfix.retry.verdict import Deliver, Fail, SecondTry, verdict

STOPPING = "toolfix is stopping"
UNREADABLE = "toolfix could not read Ollama's reply; its log says why"

type Actions = Iterator[Action]


class Exchange:
    def __init__(self, plan: Plan, memory: ModelMemory, report: Report) -> None:
        self._phase = Phase.NEW
        self._plan = plan
        self._memory = memory
        self._report = report
        self._client = ClientReply(plan.dialect, plan.request, plan.settings.hold_limit, report)
        self._delivery = Delivery(plan.dialect, self._client, report)
        # These are replaced with every turn.
        self._attempt: Attempt
        self._reply: OllamaReply
        self._loaded: Loaded | None = None
        self._has_begun = False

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
                return self._conclude(event.broken, status=None)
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
        self._attempt = Attempt(self._plan, draft, self._report)
        self._has_begun = False
        self._report.asked(self._plan, draft, event.turn.body, self._memory.note_asked(draft))

    def _on_head(self, head: Head) -> Actions:
        draft = self._attempt.draft
        is_reply = not (draft.sizing and draft.sizing.is_trial)
        self._enter(Phase.READING if is_reply and head.status == 200 else Phase.REFUSED)
        self._reply = OllamaReply(draft.dialect, head.status, stream=is_reply and self._attempt.is_streamed)
        self._loaded = head.loaded
        self._memory.note_head(draft, head.loaded)
        if is_reply and not self._plan.fault:
            yield from self._client.base_on(head)

    def _note_token(self) -> None:
        if not self._has_begun:
            self._has_begun = True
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
                    Notice("limit", f"a record of over {RECORD_LIMIT >> 20} MiB is passed on unread")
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
                yield from self._conclude(record.error)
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
            error = None if reply.status == 200 else reply.error_message(rest)
            yield from self._conclude(error, status=reply.status, body=rest)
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
        yield from self._conclude(
            broken or "Ollama stopped before the end of its reply", closed_early=closed_early
        )

    @property
    def _is_relayed(self) -> bool:
        """Whether Ollama's bytes would make sense to the client as they are."""
        return not self._plan.fault and self._delivery.is_own_form(self._attempt)

    def _is_not_ours_to_judge(self, unfinished: Record) -> bool:
        """An unfinished whole reply passes if it has no tools, or only shows the rendered prompt."""
        if self._reply.is_stream or not self._is_relayed:
            return False
        return not self._plan.request.tools or "_debug_info" in unfinished.data

    def _pass_on(self, part: Part, record: Record | None = None) -> Actions:
        if not self._plan.fault:
            yield from self._client.write(part, record if self._is_relayed else None)
        elif self._attempt.hold_back(part) > self._plan.settings.hold_limit:
            yield from self._conclude("the second try passed toolfix_hold_limit")
        elif self._attempt.is_plainly_no_call:
            yield from self._conclude()

    def _on_unreadable(self, frame: bytes) -> Actions:
        if self._reply.is_stream and self._is_relayed:
            yield from self._client.write(self._attempt.give_up())
            yield from self._client.send(frame)
        else:
            yield from self._conclude(
                f"Ollama sent something that is not JSON: {frame[:200].decode(errors='replace')}"
            )

    def _fail_open(self, unread: bytes) -> Actions:
        if not self._is_relayed:
            self._report.tell(*_first_stands(self._plan.fault, UNREADABLE))
            yield from self._delivery.first_attempt(Finished(self._attempt, 200, UNREADABLE))
            yield from self._finish()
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

    def _conclude(
        self,
        error: str | None = None,
        *,
        status: int | None = 200,
        body: bytes = b"",
        closed_early: bool = False,
    ) -> Actions:
        if error and is_parser_error(error):
            self._note_token()
        attempt, plan = self._attempt, replace(self._plan, context=self._memory.context)
        result = replace(attempt.finish(error), status=status, closed_early=closed_early)
        result = replace(result, error_body=body, has_begun=self._has_begun)
        finished, outcome = Finished(attempt, status, error, body), verdict(result, plan)
        if not isinstance(outcome, Resend | Refuse):
            self._learn(finished, outcome.fault)
        match outcome:
            case Resend():
                self._report.tell(*self._memory.note_resend(outcome))
                if not plan.fault:
                    self._client.forget_head()
                yield from self._ask(outcome.plan)
            case Refuse(message, warning):
                self._report.tell(self._memory.once(warning))
                yield from self._delivery.overflow(message)
                yield from self._finish()
            case SecondTry(fault):
                yield from self._delivery.set_aside(finished)
                self._report.tell(Notice("retried", f"second try after: {fault.kind}", fault.kind))
                yield from self._ask(replace(plan, faults=(*plan.faults, fault)))
            case Deliver() if plan.fault:
                yield from self._delivery.second_try(attempt, plan.faults[0])
                yield from self._finish()
            case Deliver() | Fail():
                self._report.tell(*_first_stands(plan.fault, error))
                yield from self._delivery.first_attempt(finished)
                yield from self._finish()

    def _learn(self, finished: Finished, fault: Fault | None) -> None:
        self._report.attempt_judged(fault)
        plan, usage = self._plan, finished.attempt.ending.usage
        if finished.status is None and not plan.fault:
            self._memory.note_unreachable()
        if not plan.fault and (fault or not finished.error):
            self._memory.note_first_attempt(finished.attempt.draft, usage)
            self._report.tell(*cut_prompt_warning(plan, usage.get("input", 0)))


def _first_stands(asked_about: Fault | None, error: str | None) -> list[Notice]:
    if not asked_about:
        return []
    if asked_about.question is Question.WHETHER and not error:
        return [Notice("declined", "asked again, the model made no such call, so the first reply stands")]
    if asked_about.question is Question.INSTEAD and not error:
        return [Notice("declined", "asked again, the model found nothing else to do, so its call stands")]
    return [Notice("failed", "the second try did not help, so the first reply stands")]
