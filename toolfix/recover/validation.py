from collections.abc import Iterator
from typing import Any

import regex
from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry

from toolfix.core.schemas import required
from toolfix.wire_json import Json

PATTERN_SECONDS = 0.05
MAX_MESSAGE = 300


def _pattern(validator: Any, pattern: str, value: object, schema: Json) -> Iterator[ValidationError]:
    # A tool's pattern can take exponential time on a model's text.
    if isinstance(value, str) and not regex.search(pattern, value, timeout=PATTERN_SECONDS):
        yield ValidationError(f"does not match {pattern!r}")


def _type(validator: Any, named: Any, value: object, schema: Json) -> Iterator[ValidationError]:
    if not (value is None and schema.get("nullable") is True):
        named = named.lower() if isinstance(named, str) else named
        yield from Draft202012Validator.VALIDATORS["type"](validator, named, value, schema)


def _required(validator: Any, names: Any, value: object, schema: Json) -> Iterator[ValidationError]:
    yield from Draft202012Validator.VALIDATORS["required"](validator, required(schema), value, schema)


_Validator = validators.extend(
    Draft202012Validator, {"pattern": _pattern, "type": _type, "required": _required}
)


class UnusableSchema(Exception):
    """A broken schema cannot convict a call."""


def schema_error(arguments: Json, schema: Json) -> str | None:
    # `$schema` would switch to a stock validator; the empty registry fetches no remote `$ref`.
    validator = _Validator(
        {key: part for key, part in schema.items() if key != "$schema"}, registry=Registry()
    )
    try:
        error = next(validator.iter_errors(arguments), None)
    except Exception as failure:  # jsonschema raises anything at all for a malformed schema
        raise UnusableSchema from failure
    if error is None:
        return None
    place = ".".join(map(str, error.absolute_path))
    message = error.message[-MAX_MESSAGE:]
    return f"{place}: {message}" if place else message
