"""Reads and mends a chat request's body, once. Every later step takes the result."""

from contextlib import suppress
from dataclasses import dataclass, replace

from toolfix.core.message import Message
from toolfix.core.wire_json import Json, dump, fields, load_object
from toolfix.dialects.dialect import Dialect
from toolfix.dialects.mending.editing import Notes, mended, until_refused
from toolfix.dialects.neutral import Request

# No field of any API, so Ollama should not see it.
_PRIVATE_FIELD = "__header_schema"


@dataclass(frozen=True, slots=True)
class Intake:
    body: bytes  # the very bytes that came, unless a field was stripped
    request: Request | None = None  # None if it cannot be read, and the server's own error will say why


def read_body(dialect: Dialect, body: bytes) -> Intake:
    try:
        data = load_object(body)
        kept = {name: value for name, value in data.items() if name.lower() != _PRIVATE_FIELD}
        if len(kept) < len(data):
            body = dump(kept)
        return Intake(body, _read_request(dialect, fields(kept), body))
    except ValueError:
        return Intake(body)


def _read_request(dialect: Dialect, as_sent: Json, raw: bytes) -> Request:
    notes, plain = Notes(), as_sent
    with suppress(ValueError):  # tools that cannot be read as they are may be among those that are mended
        plain = dialect.with_plain_tools(as_sent)
    accepted = mended(plain, dialect.mends, notes)
    has_to_wait = notes.any_waits
    body = mended(accepted, dialect.skipped_content, notes)
    first_notes, first = notes, body
    if has_to_wait:
        first_notes = Notes()
        # What Ollama would skip is lost either way, so those mends never wait.
        first = mended(plain, until_refused(dialect.mends) + dialect.skipped_content, first_notes)
    request = dialect.read_request(body, as_sent)
    messages: tuple[Message, ...] = ()
    with suppress(ValueError):  # the server may still make sense of them
        messages = tuple(dialect.read_history(body))
    return replace(
        request,
        raw=raw,
        as_sent=as_sent,
        plain=plain,
        body=body,
        mends=notes,
        until_refused=first,
        mends_until_refused=first_notes,
        has_skipped_content=body is not accepted,
        messages=messages,
    )
