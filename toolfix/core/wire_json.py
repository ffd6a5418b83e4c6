"""JSON as Ollama and its clients exchange it."""

import json
from collections.abc import Iterator
from itertools import batched
from typing import Any, NoReturn

type Json = dict[str, Any]

# The json module's C code keeps other threads waiting. Beyond this size, a hook in Python lets them in.
_HUGE = 1024 * 1024


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)
_PAUSING_DECODER = json.JSONDecoder(parse_constant=_refuse_constant, object_hook=lambda members: members)
# ASCII only: ollama-python splits lines at a raw U+0085, U+2028 or U+2029.
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)
_READABLE_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False)
_BATCH = 32  # messages


def load_object(data: bytes) -> Json:
    """Raises ValueError for anything but a JSON object."""
    try:
        value = (_PAUSING_DECODER if len(data) > _HUGE else _DECODER).decode(data.decode(errors="replace"))
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if not isinstance(value, dict):
        raise ValueError("not a JSON object")
    return value


def object_in(value: object) -> Json | None:
    """The object that a string holds as JSON."""
    try:
        return load_object(value.encode(errors="replace")) if isinstance(value, str) else None
    except ValueError:
        return None


def dump(value: object) -> bytes:
    return _ENCODER.encode(value).encode()


def dump_request(body: Json) -> bytes:
    """As `dump`, a few messages at a time, so that other threads get their turn during a huge history."""
    members = []
    for name, value in body.items():
        if isinstance(value, list):
            encoded = b"[%s]" % b",".join(dump(batch)[1:-1] for batch in batched(value, _BATCH))
        else:
            encoded = dump(value)
        members.append(b"%s:%s" % (dump(name), encoded))
    return b"{%s}" % b",".join(members)


def readable(value: object) -> str:
    """JSON for a model or a person, who read other scripts better unescaped."""
    return _READABLE_ENCODER.encode(value)


def fields(value: object) -> Json:
    """An object's fields as Go reads them: names in any case, and null as absent. It may be no copy."""
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise ValueError(f"expected an object, found {type(value).__name__}")
    if "".join(value).islower() and None not in value.values():
        return value
    return {name.lower(): field for name, field in value.items() if field is not None}


def typed[T](source: Json, name: str, default: T) -> T:
    """A field that must have the type of its default."""
    value = source.get(name)
    if value is None:
        return default
    if not isinstance(value, type(default)):
        raise ValueError(f"{name} must be a {type(default).__name__}")
    return value


def leaves(value: object) -> Iterator[object]:
    """All that is neither an object nor a list, at any depth and in no order."""
    pending = [value]
    while pending:
        if isinstance(value := pending.pop(), dict | list):
            pending += value.values() if isinstance(value, dict) else value
        else:
            yield value
