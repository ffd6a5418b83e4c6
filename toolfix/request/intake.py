"""Reads a chat request's body."""

from contextlib import suppress
from dataclasses import dataclass, replace

from toolfix.core.wire_json import Json, dump, fields, load_object
from toolfix.dialects.dialect import Dialect
from toolfix.dialects.mending.mend_all import mend, mend_tool, spell_out
from toolfix.dialects.neutral import Request

# No field of any API, so Ollama should not see it.
_PRIVATE_FIELD = "__header_schema"


@dataclass(frozen=True, slots=True)
class Intake:
    body: bytes  # the very bytes that came, unless a field was stripped
    request: Request | None = None  # None if it cannot be read, and Ollama's own error will say why


def read_body(dialect: Dialect, body: bytes) -> Intake:
    try:
        data = load_object(body)
        kept = {name: value for name, value in data.items() if name.lower() != _PRIVATE_FIELD}
        if len(kept) < len(data):
            body = dump(kept)
        return Intake(body, _read_request(dialect, fields(kept)))
    except ValueError:
        return Intake(body)


def _read_request(dialect: Dialect, data: Json) -> Request:
    request = _read_fields(dialect, data)
    return replace(
        request,
        # Calls are judged, constrained and described by what the client meant, whatever the server gets.
        tools=list(map(mend_tool, request.tools)),
        needs_mending=request.needs_mending or spell_out(dialect.path, data).body is not data,
    )


def _read_fields(dialect: Dialect, data: Json) -> Request:
    with suppress(ValueError):
        return dialect.read_request(data)
    plain = data
    with suppress(ValueError):
        plain = dialect.with_plain_tools(data)
    # Tools that toolfix cannot read as they are may be among those that it mends for Ollama.
    return replace(dialect.read_request(mend(dialect.path, plain).body), body=data)
