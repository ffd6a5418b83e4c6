"""Walks a call's arguments beside the tool's schema, which must be in standard form."""

from collections import ChainMap
from typing import Any

from toolfix.arguments import keys, values
from toolfix.arguments.validation import Budget, CannotJudge, matching_parts, schema_error
from toolfix.core.schemas import alternatives
from toolfix.core.standard_form import constants
from toolfix.core.wire_json import Json
from toolfix.literals.failures import Fraction, Untyped
from toolfix.literals.readers import MAX_DEPTH

VALUE_TYPES = "value types"
KEY_NAMES = "key names"
EMPTY_OPTIONAL = "empty optional key"


class Typer:
    """Types the values that the markup left untyped, and changes nothing else."""

    def __init__(self, root: Json, budget: Budget) -> None:
        self._root = root
        self._budget = budget

    def arguments(self, written: Json) -> Json:
        return self._object(written, self._options(self._root), 0)

    def _value(self, value: Any, schema: object, depth: int) -> Any:
        options = self._options(schema) if depth < MAX_DEPTH else [{}]
        value = self._converted(value, options)
        if isinstance(value, dict):
            return self._object(value, options, depth)
        if isinstance(value, list):
            options = [option for option in options if values.allows(option, "array")]
            return [self._value(item, self._part(options, at), depth + 1) for at, item in enumerate(value)]
        return float(value) if isinstance(value, Fraction) else value

    def _object(self, members: Json, options: list[Json], depth: int) -> Json:
        options = [option for option in options if _describes(option, members)]
        members = self._with_right_keys(members, options)
        return {key: self._value(item, self._part(options, key), depth + 1) for key, item in members.items()}

    def _options(self, schema: object) -> list[Json]:
        if not self._budget.is_spent:
            return alternatives(schema, self._root)
        # Without time for references and unions, a value still gets a type that is plainly stated.
        return [schema if isinstance(schema, dict) else {}]

    def _part(self, options: list[Json], key: str | int) -> object:
        """The schema of one member or item."""
        parts = (
            self._member(option, key) if isinstance(key, str) else _item(option, key) for option in options
        )
        known = [schema for schema in parts if schema is not None]
        return known[0] if len(known) == 1 else {"anyOf": known or [{}]}

    def _member(self, option: Json, key: str) -> object:
        declared = _declared(option)
        return declared[key] if key in declared else self._further(option, key)

    def _further(self, option: Json, key: str) -> Json | None:
        """The schema that describes a key which is not declared, if there is one."""
        if parts := matching_parts(option.get("patternProperties"), key, self._budget):
            return {"allOf": parts}
        other = option.get("additionalProperties", option.get("unevaluatedProperties"))
        return other if isinstance(other, dict) else None

    def _converted(self, value: Any, options: list[Json]) -> Any:
        return values.convert(value, options) if isinstance(value, Untyped) else value

    def _with_right_keys(self, members: Json, options: list[Json]) -> Json:
        return members


class Mender(Typer):
    """Also mends keys and values, and lists the kinds of repair that it made."""

    def __init__(self, root: Json, budget: Budget) -> None:
        super().__init__(root, budget)
        self.repairs: set[str] = set()

    def takes_as_further_keys(self, arguments: Json) -> bool:
        options = self._options(self._root)
        return all(self._is_described(key, value, options) for key, value in arguments.items())

    def _converted(self, value: Any, options: list[Json]) -> Any:
        converted = values.convert(value, options)
        if converted is not value and not isinstance(value, Untyped):
            self.repairs.add(VALUE_TYPES)
        return converted

    def _with_right_keys(self, members: Json, options: list[Json]) -> Json:
        if self._budget.is_spent:
            return members
        named = keys.renamed(
            members,
            ChainMap(*map(_declared, options)),
            lambda key: self._is_described(key, members[key], options),
        )
        if named is not members:
            self.repairs.add(KEY_NAMES)
        kept = {key: item for key, item in named.items() if not self._is_placeholder(key, item, options)}
        if len(kept) < len(named):
            self.repairs.add(EMPTY_OPTIONAL)
        return kept

    def _is_placeholder(self, key: str, value: object, options: list[Json]) -> bool:
        """Whether it is an optional key whose value is empty and fails its schema."""
        is_empty = value in (None, "") or (isinstance(value, Untyped) and value in values.NULL_WORDS)
        if not is_empty or any(key in option.get("required", ()) for option in options):
            return False
        return not self._fits(value, self._part(options, key))

    def _is_described(self, key: str, value: object, options: list[Json]) -> bool:
        """Whether the schema describes further keys, and this one fits."""
        schemas = (self._further(option, key) for option in options)
        return any(schema is not None and self._fits(value, schema) for schema in schemas)

    def _fits(self, value: object, schema: object) -> bool:
        typed = Typer(self._root, self._budget)._value(value, schema, 0)
        try:
            return schema_error(typed, self._root, self._budget, part=schema) is None
        except CannotJudge:
            return True


def _declared(option: Json) -> Json:
    declared: Json = option.get("properties", {})
    return declared


def _item(option: Json, index: int) -> object:
    leading, rest = option.get("prefixItems"), option.get("items")
    if isinstance(rest, list):
        leading, rest = rest, option.get("additionalItems")
    return leading[index] if isinstance(leading, list) and index < len(leading) else rest


def _describes(option: Json, members: Json) -> bool:
    """Whether this branch of a union is the one that the object's tag names."""
    declared = _declared(option)
    tags = {key: constants(declared[key]) for key in members if isinstance(declared.get(key), dict)}
    return values.allows(option, "object") and all(
        members[key] == tag[0] for key, tag in tags.items() if len(tag) == 1 and isinstance(tag[0], str)
    )
