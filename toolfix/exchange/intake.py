"""Reads a chat request's body."""

from dataclasses import dataclass

from toolfix.dialects.dialect import Dialect
from toolfix.dialects.neutral import Request
from toolfix.exchange.known_tools import load_request
from toolfix.wire_json import dump, fields

# No field of any API, so Ollama should not see it.
_PRIVATE_FIELD = "__header_schema"


@dataclass(frozen=True, slots=True)
class Intake:
    body: bytes  # the very bytes that came, unless a field was stripped
    request: Request | None = None  # None if it offers no tools or cannot be read


def read_body(dialect: Dialect, body: bytes) -> Intake:
    try:
        data = load_request(body)
        kept = {name: value for name, value in data.items() if name.lower() != _PRIVATE_FIELD}
        if len(kept) < len(data):
            body = dump(kept)
        request = dialect.read_request(fields(kept))
    except ValueError:
        return Intake(body)  # Ollama's own error will say what is wrong with it
    return Intake(body, request if request.tools else None)
