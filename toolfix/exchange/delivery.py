"""Chooses what the client gets from a request's attempts."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from toolfix.core.notice import Notice
from toolfix.dialects.neutral import Ending, Part, Usage
from toolfix.exchange.attempt import Attempt
from toolfix.exchange.client_reply import ClientReply
from toolfix.exchange.events import Action
from toolfix.record.reasons import reason_for_log
from toolfix.record.report import Report
from toolfix.reply.gate import within_choice
from toolfix.request.plan import Plan
from toolfix.retry.questions import Question
from toolfix.retry.refusals import is_shape_refused
from toolfix.retry.result import Result


class Delivery:
    def __init__(self, plan: Plan, client: ClientReply, report: Report) -> None:
        self._earlier: list[tuple[Attempt, Result]] = []  # the attempts that got a second try
        self._refused: tuple[Attempt, Result] | None = None  # the first that a template or grammar refused
        self._plan = plan
        self._client = client
        self._report = report

    def set_aside(self, attempt: Attempt, result: Result) -> Iterator[Action]:
        """Keeps an attempt while a second try is made."""
        if not self._earlier:
            yield from self._client.write(attempt.take_ready())
        self._earlier.append((attempt, result))

    def note_refusal(self, attempt: Attempt, result: Result) -> None:
        if not self._refused and is_shape_refused(result):
            self._refused = attempt, result

    def first_attempt(self, last: Attempt, last_result: Result) -> Iterator[Action]:
        """Gives the client the first attempt as it was."""
        first, result = self._earlier[0] if self._earlier else (last, last_result)
        if self._refused and is_shape_refused(result):
            first, result = self._refused  # a later error is about a request that the client never wrote
        if not (failure := result.failure):
            return self._close(first.rest(), self._ending_of(first), result)
        self._report.client_got_error(failure.message)
        if failure.status is None:
            self._report.tell(Notice("failed", failure.message))
            return self._client.refuse(failure.message, None)
        # Ollama's own words can quote the model, so they stay out of the log.
        if failure.status == 200:
            self._report.tell(Notice("failed", "the reply broke off"))
            return self._client.fail(first.rest(), failure.message)
        reason = "" if self._plan.dialect.server_is_ollama else reason_for_log(failure.message)
        detail = f"{self._plan.server_name} answered {failure.status}"
        self._report.tell(Notice("failed", f"{detail}: {reason}" if reason else detail))
        body = failure.body if self.is_clients_api(first) else None
        return self._client.refuse(failure.message, body, failure.status)

    def second_try(self, attempt: Attempt, result: Result, question: Question) -> Iterator[Action]:
        """Gives the client what the first attempt held beside its failed calls, and then the second try."""
        first, part = self._earlier[0][0], question.delivered(attempt.rest())
        scanner = first.pipeline.findings.scanner
        yield from self._client.write(Part(thinking=first.rest().thinking))
        # In a reply that broke off, all held text may be the call.
        if first.has_closing_reason or scanner.broken or scanner.doubt:
            yield from self._client.write(Part(scanner.text_beside(part.calls)))
        self._report.tell(Notice("helped", "the second try helped"))
        part = self._client.without_repeats(part)
        if scanner.replacement.earlier or scanner.replacement.later:
            # The clear calls that shared a list with the unclear one.
            calls = (*scanner.replacement.earlier, *part.calls, *scanner.replacement.later)
            part = Part.joined([replace(part, calls=()), within_choice(calls, self._plan.request.choice)])
        # A streamed second try of a whole reply has no record that the client could take.
        is_alike = attempt.draft.is_streamed == self._plan.request.stream
        records = self._ending_of(attempt if is_alike else first).records
        usage = _usage([*(earlier for earlier, _ in self._earlier), attempt])
        yield from self._close(part, Ending(attempt.ending.reason, usage, records), result)

    def overflow(self, message: str) -> Iterator[Action]:
        self._report.client_got_error(message)
        return self._client.refuse_overflow(message)

    def interrupt(self, message: str, being_read: Attempt | None) -> Iterator[Action]:
        """Releases what is held of the first attempt, and ends with an error."""
        self._report.client_got_error(message)
        first = self._earlier[0][0] if self._earlier else being_read
        return self._client.fail(first.rest(), message) if first else self._client.refuse(message, None)

    def is_clients_api(self, attempt: Attempt) -> bool:
        return attempt.draft.dialect is self._plan.dialect

    def _ending_of(self, attempt: Attempt) -> Ending:
        return attempt.ending if self.is_clients_api(attempt) else replace(attempt.ending, records=[])

    def _close(self, part: Part, ending: Ending, result: Result) -> Iterator[Action]:
        self._report.tell(*result.reply.trimmed)
        return self._client.close(part, ending)


def _usage(attempts: list[Attempt]) -> Usage:
    """Agents compact their history on the token counts, so these describe one turn. Timings add up."""
    timings: Counter[str] = Counter()
    for attempt in attempts:
        timings.update(attempt.ending.usage)
    counted = [attempt.ending.usage for attempt in attempts if not attempt.ending.is_cut_by_toolfix]
    first, last = next(iter(counted), {}), attempts[-1].ending.usage
    counts = {"input": first.get("input", last.get("input")), "output": last.get("output")}
    counts["cached"] = first.get("cached", 0) if "cached" in timings else None
    return dict(timings) | {name: count for name, count in counts.items() if count is not None}
