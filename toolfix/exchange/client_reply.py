"""The one well-formed reply that the client gets, however many attempts go into it."""

from collections.abc import Callable
from contextlib import suppress

from toolfix.core.wire_json import dump
from toolfix.dialects.dialect import WholeWriter
from toolfix.dialects.neutral import Ending, Part, Record
from toolfix.exchange.events import Action, Head, Send, SendHead
from toolfix.record.report import Report
from toolfix.reply.stage import TextStart
from toolfix.request.plan import Plan

JSON_TYPE = "application/json; charset=utf-8"


class ClientReply:
    def __init__(self, plan: Plan, report: Report, act: Callable[[Action], None]) -> None:
        dialect, request, limit = plan.dialect, plan.request, plan.settings.hold_limit
        self.servers_head: Head | None = None  # of its answer to the first attempt
        self._dialect = dialect
        self._streams = request.stream
        self._report = report
        self._act = act
        self._writer = (dialect.writer if request.stream else WholeWriter)(request, dialect)
        self._text, self._thinking = TextStart(limit), TextStart(limit)
        self._head_sent = False  # once it is, an error can only go into the stream

    def base_on(self, head: Head) -> None:
        """A stream starts at once."""
        self.servers_head = head
        if self._streams and head.status == 200:
            self._head(200)

    def write(self, part: Part, record: Record | None = None) -> None:
        self.send(self._written(part, record))

    def send(self, data: bytes) -> None:
        if data:
            self._head(200)
            self._act(Send(data))

    def keep_alive(self) -> None:
        self.send(self._writer.keepalive())

    def close(self, part: Part, ending: Ending) -> None:
        data = self._writer.close(part, ending)
        self._report.client_got(part)
        self._last(200, data)

    def fail(self, rest: Part, message: str) -> None:
        self._last(200 if self._streams else 502, self._written(rest) + self._writer.fail(message))

    def refuse(self, message: str, servers_body: bytes | None = None, status: int = 502) -> None:
        """Ends with an error where no reply has begun. `servers_body` is in the client's own form."""
        if self._head_sent:
            self.fail(Part(), message)
        elif servers_body is None:
            self._last(status, dump(self._dialect.error_body(status, message)))
        else:
            self._last(status, servers_body, is_servers_body=True)

    def refuse_overflow(self, message: str) -> None:
        if self._streams and (self._head_sent or self._dialect.streams_overflow):
            self._last(200, self._writer.overflow(message))
        else:
            self._last(400, dump(self._dialect.overflow_body(message)))

    def hand_over(self, rest: Part, unread: bytes) -> None:
        """Releases what was held, before the server's bytes pass as they come."""
        held = b""
        with suppress(Exception):  # the writer may be what failed
            held = self._written(rest) + self._writer.hand_over()
        self._head(self.servers_head.status if self.servers_head else 502, is_servers_body=True)
        self.send(held + unread)

    def break_off(self, message: str) -> None:
        """Ends a reply that was handed over. Only a stream has room for an error."""
        if self._streams:
            self.send(self._writer.fail(message))

    def without_repeats(self, part: Part) -> Part:
        """A second try's part, without what the client already has."""
        thinking = _beyond(str(self._thinking), part.thinking)
        return Part(_beyond(str(self._text), part.text), thinking, part.calls)

    def _written(self, part: Part, record: Record | None = None) -> bytes:
        self._text.add(part.text)
        self._thinking.add(part.thinking)
        self._report.client_got(part)
        return self._writer.write(part, record)

    def _last(self, status: int, data: bytes, *, is_servers_body: bool = False) -> None:
        length = None if self._streams and status == 200 else len(data)
        self._head(status, length, is_servers_body=is_servers_body)
        self.send(data)

    def _head(self, status: int, length: int | None = None, *, is_servers_body: bool = False) -> None:
        if not self._head_sent:
            self._head_sent = True
            own_type = self._dialect.stream_type if self._streams and status == 200 else JSON_TYPE
            headers = self.servers_head.headers if self.servers_head else None
            self._act(SendHead(status, headers, None if is_servers_body else own_type, length))


def _beyond(sent: str, text: str) -> str:
    """What is left of `text` if it starts by repeating `sent`, set apart from what came before it."""
    said = sent.strip()
    if not said:
        return text
    rest = text.lstrip()[len(said) :]
    splits_a_word = sent[-1].isspace() and said[-1].isalnum() and rest[:1].isalnum()
    if text.lstrip().startswith(said) and not splits_a_word:
        return rest.lstrip() if sent[-1].isspace() else rest
    if not text.strip() or said.startswith((f"{text.strip()} ", f"{text.strip()}\n")):
        return ""
    return text if sent[-1].isspace() or text[0].isspace() else f"\n\n{text}"
