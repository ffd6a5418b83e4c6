"""Carries one request through its attempts, so that the client sees a single well-formed reply.

For each `next_turn()`: send it, then `begin(status)`, `feed(bytes)` while `reading`, and `end()`.
"""

from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from toolfix.constrain import plan
from toolfix.constrain.model import Model
from toolfix.constrain.plan import Correction, Turn
from toolfix.core.settings import Settings
from toolfix.dialects.common import error_text
from toolfix.dialects.dialect import Dialect
from toolfix.dialects.framing import RECORD_LIMIT, Framer
from toolfix.dialects.neutral import Ending, Part, Record, Request
from toolfix.dialects.whole import WholeWriter
from toolfix.exchange import context, faults
from toolfix.exchange.attempt import Attempt
from toolfix.exchange.report import Event, Report, Transcript
from toolfix.wire_json import dump, load_object

JSON_TYPE = "application/json; charset=utf-8"


class Exchange:
    def __init__(
        self,
        dialect: Dialect,
        request: Request,
        body: bytes,
        settings: Settings,
        listener: Callable[[Event], None],
    ) -> None:
        self.dialect = dialect
        self.request = request
        self.settings = settings
        self.report = Report(listener, Transcript(settings.hold_limit))
        self.model = Model()
        # The head of the client's reply. Once the caller has sent it, errors go into the stream.
        self.status = 200
        self.content_type: str | None = dialect.stream_type if request.stream else JSON_TYPE
        self.head_sent = False
        self.finished = False
        self.reading = False
        self._body = body
        self._writer = dialect.writer(request) if request.stream else WholeWriter(request, dialect)
        self._attempts: list[Attempt] = []
        self._verbatim = False
        self._held: list[Part] = []  # a second try's output
        self._held_size = 0

    @property
    def is_second_try(self) -> bool:
        return len(self._attempts) > 1

    def next_turn(self) -> Turn:
        correction = None
        if self._attempts:
            failed = self._attempts[-1]
            assert failed.fault
            correction = Correction(
                failed.fault.complaint, str(failed.account.written.text), failed.fault.calls
            )
            self.report.tell(Event("retried", f"second try after: {failed.fault.kind}", failed.fault.kind))
        attempt = Attempt(self._plan(correction), self.request, self.settings, self.report)
        attempt.account.correction = correction.complaint if correction else ""
        self._attempts.append(attempt)
        self.report.attempts.append(attempt.account)
        self._held, self._held_size = [], 0
        self._framer = Framer(None)
        self.reading = True
        return attempt.turn

    def begin(self, status: int) -> None:
        attempt = self._attempts[-1]
        attempt.status = status
        upstream = attempt.turn.dialect
        self._streaming = self.request.stream and status == 200
        self._framer = Framer(upstream.terminator if self._streaming else None)
        self._read = upstream.reader() if self._streaming else upstream.read_whole

    def feed(self, data: bytes) -> bytes:
        if self._verbatim:
            return data
        if not self.reading:
            return b""
        return self._guarded(deque(self._framer.feed(data)))

    def end(self, broken: str | None = None) -> bytes:
        """`broken` says why the connection to Ollama failed, if it did."""
        if self._verbatim:
            self.finished = True
            return self._writer.fail(broken) if broken and self.request.stream else b""
        return self._guarded(deque(), lambda: self._end(broken)) if self.reading else b""

    def keepalive(self) -> bytes:
        return b"" if self.finished or self._verbatim else self._writer.keepalive()

    def _plan(self, correction: Correction | None) -> Turn:
        dialect, request = self.dialect, self.request
        try:
            if correction:
                return plan.constrained_turn(
                    dialect, request, self.model, dialect.read_history(request), correction
                )
            return plan.first_turn(dialect, request, self._body, self.model, self.settings.format)
        except ValueError:
            pass  # a history that cannot be read: Ollama's own error will say why
        except Exception as bug:
            self.report.tell(
                Event("bug", "the request could not be rewritten, so it is sent as it came", bug=bug)
            )
        return Turn(dialect, self._body)

    def _guarded(self, frames: deque[bytes], then: Callable[[], bytes] | None = None) -> bytes:
        output = []
        try:
            while frames and self.reading:
                output.append(self._take(frames[0]))
                frames.popleft()
            if then:
                output.append(then())
            elif self._framer.overflowing:
                self.report.tell(
                    Event("limit", f"a record of over {RECORD_LIMIT >> 20} MiB is passed on unread")
                )
                output.append(self._fail_open(b""))
        except Exception as bug:
            self.report.tell(
                Event("bug", "the reply could not be rewritten, so it passes as it comes", bug=bug)
            )
            output.append(self._fail_open(b"".join(frames)))
            self.finished = self.finished or (self._verbatim and then is not None)
        return b"".join(output)

    def _take(self, frame: bytes) -> bytes:
        attempt = self._attempts[-1]
        try:
            data = attempt.turn.dialect.decode(frame) if self._streaming else load_object(frame)
        except ValueError:
            return self._pass(attempt.give_up()) + self._pass_unread(frame)
        record = self._read(frame, data)
        if record.error:
            return self._conclude(record.error, retryable=faults.is_parser_error(record.error))
        part = attempt.read(record)
        output = b"" if record.closing else self._pass(part, record)
        return output + self._conclude() if record.last and self.reading else output

    def _is_same_api(self, attempt: Attempt) -> bool:
        return attempt.turn.dialect is self.dialect

    def _pass(self, part: Part, record: Record | None = None) -> bytes:
        if not self.is_second_try:
            self.report.note_sent(part)
            return self._writer.write(part, record if self._is_same_api(self._attempts[0]) else None)
        if part:
            self._held.append(part)
            self._held_size += len(part.text) + len(part.thinking)
        if self._held_size > self.settings.hold_limit:
            return self._conclude("the second try passed toolfix_hold_limit")
        return b""

    def _pass_unread(self, frame: bytes) -> bytes:
        if self._streaming and not self.is_second_try and self._is_same_api(self._attempts[0]):
            return frame
        return self._conclude(
            f"Ollama sent something that is not JSON: {frame[:200].decode(errors='replace')}"
        )

    def _fail_open(self, unread: bytes) -> bytes:
        """Releases what is held, and from here on passes Ollama's bytes as they come."""
        attempt = self._attempts[-1]
        if self.is_second_try or not self._is_same_api(attempt):
            return self._conclude("toolfix could not read Ollama's reply; its log says why")
        self._verbatim = True
        self.status = attempt.status or 502
        held = b""
        with suppress(Exception):  # the writer may be what failed
            held = self._writer.write(attempt.rest()) + self._writer.hand_over()
        closing = b"".join(record.raw for record in attempt.ending.records if record.raw not in unread)
        return held + closing + unread + self._framer.rest()

    def _end(self, broken: str | None) -> bytes:
        attempt = self._attempts[-1]
        rest = self._framer.rest()
        if attempt.status not in (200, None):
            return self._refused(attempt, rest)
        output = b""
        if rest.strip() and self._is_record(rest, broken):
            output = self._guarded(deque([rest + attempt.turn.dialect.terminator * self._streaming]))
            rest = b""
        if self._verbatim:
            self.finished = True
        if self._verbatim or not self.reading:
            return output
        if attempt.complete:
            return output + self._conclude()
        retryable = not broken and not rest.strip() and self._streaming and attempt.turn.dialect.hides_errors
        return output + self._conclude(
            broken or "Ollama stopped before the end of its reply", retryable=retryable
        )

    def _is_record(self, rest: bytes, broken: str | None) -> bool:
        """Whether the last bytes are a whole reply, or a record that lacks only its line end."""
        if not self._streaming:
            return not broken
        with suppress(ValueError):
            return bool(self._attempts[-1].turn.dialect.decode(rest))
        return False

    def _refused(self, attempt: Attempt, body: bytes) -> bytes:
        attempt.error_body = body
        message = body[:500].decode(errors="replace") or f"Ollama answered {attempt.status}"
        with suppress(ValueError):
            message = error_text(load_object(body)) or message
        may_emulate = self.settings.format != "off" and not (self.model.lacks_tools or self.is_second_try)
        if may_emulate and attempt.status == 400 and message.endswith("does not support tools"):
            # The model changed since it was looked up. Nothing was generated, so this is no second try.
            self.model = replace(self.model, lacks_tools=True)
            attempt.account.notes.append(message)
            self._attempts.clear()
            self.reading = False
            return b""
        return self._conclude(message, retryable=attempt.status == 500 and faults.is_parser_error(message))

    def _conclude(self, error: str | None = None, *, retryable: bool = False) -> bytes:
        attempt, first = self._attempts[-1], self._attempts[0]
        self.reading = False
        attempt.error = error
        attempt.judge(retryable_error=retryable)
        if attempt is first:
            self._check_context(attempt)
        may_retry = self.settings.format != "off" and self.request.callable_tools
        if attempt.fault and may_retry and len(self._attempts) <= self.settings.retries:
            return self._pass(attempt.last_prose()) if attempt is first else b""
        self.finished = True
        if attempt is not first and attempt.is_good:
            usage: Counter[str] = Counter()
            for each in self._attempts:
                usage.update(each.ending.usage)
            attempt.ending.usage = dict(usage)
            self.report.note_sent(prose := first.held_prose())
            unsent = self.report.unsent(Part.joined([*self._held, attempt.rest()]))
            return self._writer.write(prose) + self._close(attempt, unsent)
        if attempt is not first:
            self.report.tell(Event("failed", "the second try did not help, so the first reply stands"))
        return self._fail(first, first.error) if first.error else self._close(first, first.rest())

    def _check_context(self, attempt: Attempt) -> None:
        prompt_tokens = attempt.ending.usage.get("input", 0)
        with suppress(ValueError):
            if warning := context.overflow_warning(
                self.dialect, self.request, len(self._body), prompt_tokens
            ):
                self.report.tell(Event("context", warning))

    def _close(self, attempt: Attempt, part: Part) -> bytes:
        ending = attempt.ending
        output = self._writer.close(
            part, ending if self._is_same_api(attempt) else Ending(ending.reason, ending.usage)
        )
        self.report.note_sent(part)
        return output

    def _fail(self, attempt: Attempt, message: str) -> bytes:
        self.report.error = message
        refused = attempt.status not in (200, None)
        # Ollama's own words can quote the model, so they stay out of the log.
        ours = attempt.status is None
        detail = (
            message if ours else f"Ollama answered {attempt.status}" if refused else "the reply broke off"
        )
        self.report.tell(Event("failed", detail))
        if attempt.status != 200 and not self.head_sent:
            self.status = attempt.status or 502
            if refused and self._is_same_api(attempt):
                self.content_type = None
                return attempt.error_body
            self.content_type = JSON_TYPE
            return dump(self.dialect.error_body(self.status, message))
        if not self.request.stream:
            self.status = 502
        part = attempt.rest()
        self.report.note_sent(part)
        return self._writer.write(part) + self._writer.fail(message)
