"""Agents send the same long list of tools with every turn, and parsing it is most of a request's cost."""

import json
import re
from collections import deque
from typing import Any

from toolfix.wire_json import SLOT, Json, dump, load_object

_SIZES = range(16 * 1024, 4 * 1024 * 1024)  # of a body worth remembering, in bytes
_KEY = re.compile(rb'"tools"\s*:\s*(?=\[)')
_known: deque[tuple[bytes, list[Any]]] = deque(maxlen=4)


def load_request(body: bytes) -> Json:
    """As `load_object`. The list of tools may be shared with other requests."""
    if len(body) not in _SIZES or not (key := _KEY.search(body)):
        return load_object(body)
    start = key.end()
    for written, tools in tuple(_known):
        if body.startswith(written, start):
            return _with_known(body, start, written, tools)
    rest = body[start:].decode("latin-1")  # a character for each byte
    try:
        written = body[start : start + json.JSONDecoder().raw_decode(rest)[1]]
    except RecursionError:
        return load_object(body)
    tools = load_object(b'{"tools":%s}' % written)["tools"]
    _known.appendleft((written, tools))
    return _with_known(body, start, written, tools)


def _with_known(body: bytes, start: int, written: bytes, tools: list[Any]) -> Json:
    data = load_object(body[:start] + dump(SLOT) + body[start + len(written) :])
    # The key that was found may belong to a nested object.
    return data | {"tools": tools} if data.get("tools") == SLOT else load_object(body)
