"""Chooses what the client gets from a request's attempts."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from toolfix.core.fault import Fault
from toolfix.core.notice import Notice
from toolfix.dialects.dialect import Dialect
from toolfix.dialects.neutral import Ending, Part, Usage
from toolfix.exchange.attempt import Attempt
from toolfix.exchange.client_reply import ClientReply
from toolfix.exchange.events import Action
from toolfix.record.report import Report


@dataclass(frozen=True, slots=True)
class Finished:
    attempt: Attempt
    status: int | None  # None if Ollama never answered
    error: str | None = None
    error_body: bytes = b""


class Delivery:
    def __init__(self, dialect: Dialect, client: ClientReply, report: Report) -> None:
        self._earlier: list[Finished] = []  # the attempts that got a second try
        self._dialect = dialect
        self._client = client
        self._report = report

    def set_aside(self, finished: Finished) -> Iterator[Action]:
        """Keeps an attempt while a second try is made."""
        if not self._earlier:
            yield from self._client.write(finished.attempt.last_prose())
        self._earlier.append(finished)

    def second_try(self, attempt: Attempt, fault: Fault) -> Iterator[Action]:
        first, rest = self._earlier[0].attempt, attempt.rest()
        yield from self._client.write(first.held_prose(rest.calls))
        attempt.ending.usage = _usage([*(each.attempt for each in self._earlier), attempt])
        self._report.tell(Notice("helped", "the second try helped"))
        rest = first.in_its_list(self._client.unsent(rest))
        if attempt.draft.streams_anyway:
            attempt.ending.records = first.ending.records if self.is_own_form(first) else []
        if fault.takes_only_calls:
            rest = Part(thinking=rest.thinking, calls=rest.calls)
        yield from self._close(attempt, rest)

    def first_attempt(self, last: Finished) -> Iterator[Action]:
        """Gives the client the first attempt as it was, whatever came after it."""
        first = self._earlier[0] if self._earlier else last
        if not first.error:
            return self._close(first.attempt, first.attempt.rest())
        self._report.client_got_error(first.error)
        if first.status is None:
            self._report.tell(Notice("failed", first.error))
            return self._client.refuse(first.error, None)
        # Ollama's own words can quote the model, so they stay out of the log.
        if first.status == 200:
            self._report.tell(Notice("failed", "the reply broke off"))
            return self._client.fail(first.attempt.rest(), first.error)
        self._report.tell(Notice("failed", f"Ollama answered {first.status}"))
        return self._client.refuse(first.error, first.error_body if self.is_own_form(first.attempt) else None)

    def overflow(self, message: str) -> Iterator[Action]:
        self._report.client_got_error(message)
        return self._client.refuse_overflow(message)

    def interrupt(self, message: str, being_read: Attempt | None) -> Iterator[Action]:
        """Releases what is held of the first attempt, and ends with an error."""
        self._report.client_got_error(message)
        first = self._earlier[0].attempt if self._earlier else being_read
        return self._client.fail(first.rest(), message) if first else self._client.refuse(message, None)

    def is_own_form(self, attempt: Attempt) -> bool:
        return attempt.draft.dialect is self._dialect

    def _close(self, attempt: Attempt, part: Part) -> Iterator[Action]:
        ending = attempt.ending
        self._report.tell(*attempt.trimmed)
        return self._client.close(
            part, ending if self.is_own_form(attempt) else Ending(ending.reason, ending.usage)
        )


def _usage(attempts: list[Attempt]) -> Usage:
    """Agents compact their history on the token counts, so these describe one turn. Timings add up."""
    timings: Counter[str] = Counter()
    for attempt in attempts:
        timings.update(attempt.ending.usage)
    first, last = attempts[0].ending.usage, attempts[-1].ending.usage
    counts = {"input": first.get("input", last.get("input")), "output": last.get("output")}
    return dict(timings) | {name: count for name, count in counts.items() if count is not None}
