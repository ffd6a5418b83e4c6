"""Gives values the types that a tool's schema wants, where nothing is lost by it."""

from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

from toolfix.core.schemas import alternatives, constants, type_of, types
from toolfix.recover.budget import Budget
from toolfix.recover.call import Fraction, NotACall, Untyped
from toolfix.recover.literals import MAX_DEPTH, parse_text
from toolfix.wire_json import Json


class Retyper:
    def __init__(self, root: Json, budget: Budget, *, mend: bool) -> None:
        """Without `mend`, only the values that the markup left untyped are touched."""
        self._root = root
        self._budget = budget
        self._mend = mend

    def retype(self, value: Any, schema: object, depth: int = 0) -> Any:
        options = self._options(schema) if depth < MAX_DEPTH else [{}]
        if isinstance(value, Untyped) or self._mend:
            value = _convert(value, options)
        if isinstance(value, dict):
            options = [option for option in options if _describes(option, value)]
            return {key: self._retype_part(item, options, key, depth) for key, item in value.items()}
        if isinstance(value, list):
            options = [option for option in options if _allows(option, "array")]
            return [self._retype_part(item, options, index, depth) for index, item in enumerate(value)]
        return float(value) if isinstance(value, Fraction) else value

    def _options(self, schema: object) -> list[Json]:
        if not self._budget.is_spent:
            return alternatives(schema, self._root)
        # Without time for references and unions, a value still gets a type that is plainly stated.
        return [schema if isinstance(schema, dict) else {}]

    def _retype_part(self, value: Any, options: list[Json], key: str | int, depth: int) -> Any:
        schemas = [_part_schema(option, key) for option in options]
        known = [schema for schema in schemas if schema is not None]
        return self.retype(value, known[0] if len(known) == 1 else {"anyOf": known or [{}]}, depth + 1)


def _declared(option: Json) -> Json:
    """The schema is in standard form, so this need not look at each property as `properties` does."""
    declared = option.get("properties")
    return declared if isinstance(declared, dict) else {}


def _part_schema(option: Json, key: str | int) -> object:
    if isinstance(key, str):
        return _declared(option).get(key, option.get("additionalProperties") or None)
    items = option.get("items")
    leading = items if isinstance(items, list) else option.get("prefixItems")
    return leading[key] if isinstance(leading, list) and key < len(leading) else items


def _allows(option: Json, kind: str) -> bool:
    allowed = types(option)
    return not allowed or kind in allowed or (kind == "integer" and "number" in allowed)


def _describes(option: Json, value: Json) -> bool:
    """Whether this branch of a union is the one that the object's tag names."""
    declared = _declared(option)
    tags = {key: constants(declared[key]) for key in value if isinstance(declared.get(key), dict)}
    return _allows(option, "object") and all(
        value[key] == tag[0] for key, tag in tags.items() if len(tag) == 1 and isinstance(tag[0], str)
    )


def _convert(value: Any, options: list[Json]) -> Any:
    def wanted(candidate: object) -> bool:
        kind = type_of(candidate)
        return any(
            _allows(option, kind)
            and (len(options) == 1 or not constants(option) or candidate in constants(option))
            for option in options
        )

    if isinstance(value, Untyped):
        value = str(value)
        if value in ("null", "None") and any("null" in types(option) for option in options):
            return None
        if not value and not wanted(value):  # an empty element is also how a list or an object is empty
            return next(filter(wanted, ([], {})), value)
    if wanted(value):
        return value
    return next(filter(wanted, _readings(value)), value)


def _readings(value: Any) -> list[Any]:
    """The other values that say the same."""
    if type_of(value) in ("integer", "number"):
        return [value.spelling if isinstance(value, Fraction) else repr(value)]
    if not isinstance(value, str):
        return []
    with suppress(NotACall, InvalidOperation):
        parsed = parse_text(value, set())
        if not isinstance(parsed, Fraction):
            return [] if isinstance(parsed, str) else [parsed]
        if Decimal(repr(parsed)) == Decimal(parsed.spelling):
            return [parsed, int(Decimal(parsed.spelling))] if parsed.is_integer() else [parsed]
    return []
