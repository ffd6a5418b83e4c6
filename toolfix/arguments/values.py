"""Gives one value a type that its schema wants, where nothing is lost by it."""

from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

from toolfix.core.schemas import named_types, type_of
from toolfix.core.standard_form import constants, types
from toolfix.core.wire_json import Json
from toolfix.literals.failures import Fraction, NotACall, Untyped
from toolfix.literals.readers import parse_text

NULL_WORDS = ("null", "None")


def allows(option: Json, kind: str) -> bool:
    allowed = types(option)
    return not allowed or kind in allowed or (kind == "integer" and "number" in allowed)


def has_type(value: object, option: Json) -> bool:
    return allows(option, type_of(value))


def convert(value: Any, options: list[Json]) -> Any:
    """`value` itself, unless another form of it fits one of the plain schemas and it does not."""

    def wanted(candidate: object) -> bool:
        return any(
            has_type(candidate, option)
            and (len(options) == 1 or not constants(option) or candidate in constants(option))
            for option in options
        )

    if isinstance(value, Untyped):
        value = str(value)
        if value in NULL_WORDS and any("null" in types(option) for option in options):
            return None
        if not value and not wanted(value):  # an empty element is also how a list or an object is empty
            return next(filter(wanted, ([], {})), value)
    if wanted(value):
        return value
    return next(filter(wanted, _other_forms(value)), value)


def _other_forms(value: Any) -> list[Any]:
    """The other values that say the same."""
    if type_of(value) in ("integer", "number"):
        return [value.spelling if isinstance(value, Fraction) else repr(value)]
    if isinstance(value, dict) and value.keys() == {"type", "value"} and named_types(value):
        return [value["value"], *_other_forms(value["value"])]  # it is dressed as its own schema
    if not isinstance(value, str):
        return []
    with suppress(NotACall, InvalidOperation):
        parsed = parse_text(value)
        if not isinstance(parsed, Fraction):
            return [] if isinstance(parsed, str) else [parsed]
        if Decimal(repr(parsed)) == Decimal(parsed.spelling):
            return [parsed, int(Decimal(parsed.spelling))] if parsed.is_integer() else [parsed]
    return []
