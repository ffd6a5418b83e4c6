"""Walks a call's arguments beside the schema, and mends the types of values and the spelling of keys."""

from typing import Any

from toolfix.arguments import keys, values
from toolfix.arguments.lookup import Lookup, declared
from toolfix.arguments.validation import CannotJudge
from toolfix.core.standard_form import constants
from toolfix.core.wire_json import Json
from toolfix.literals.failures import Fraction, Untyped
from toolfix.literals.readers import MAX_DEPTH

VALUE_TYPES = "value types"
KEY_NAMES = "key names"
EMPTY_OPTIONAL = "empty optional key"


class Typer:
    """Types the values that the markup left untyped, and changes nothing else."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup

    def arguments(self, written: Json) -> Json:
        return self._object(written, self._lookup.options(self._lookup.root), 0)

    def value(self, value: Any, schema: object, depth: int = 0) -> Any:
        options = self._lookup.options(schema) if depth < MAX_DEPTH else [{}]
        value = self.converted(value, options)
        if isinstance(value, dict):
            return self._object(value, options, depth)
        if isinstance(value, list):
            options = [option for option in options if values.allows(option, "array")]
            return [
                self.value(item, self._lookup.part(options, at), depth + 1) for at, item in enumerate(value)
            ]
        return float(value) if isinstance(value, Fraction) else value

    def converted(self, value: Any, options: list[Json]) -> Any:
        return values.convert(value, options) if isinstance(value, Untyped) else value

    def with_right_keys(self, members: Json, options: list[Json]) -> Json:
        return members

    def _object(self, members: Json, options: list[Json], depth: int) -> Json:
        options = [o for o in options if values.allows(o, "object") and not wrong_tags(members, o)]
        members = self.with_right_keys(members, options)
        return {
            key: self.value(item, self._lookup.part(options, key), depth + 1) for key, item in members.items()
        }


class Mender(Typer):
    """Also mends keys and values, and lists the kinds of repair that it made."""

    def __init__(self, lookup: Lookup) -> None:
        super().__init__(lookup)
        self.repairs: set[str] = set()

    def converted(self, value: Any, options: list[Json]) -> Any:
        converted = values.convert(value, options)
        if converted is not value and not isinstance(value, Untyped):
            self.repairs.add(VALUE_TYPES)
        return converted

    def with_right_keys(self, members: Json, options: list[Json]) -> Json:
        if self._lookup.budget.is_spent:
            return members
        named = keys.renamed(
            members, declared(options), lambda key: self.is_further_key(key, members[key], options)
        )
        if named is not members:
            self.repairs.add(KEY_NAMES)
        kept = {key: item for key, item in named.items() if not self._is_placeholder(key, item, options)}
        if len(kept) < len(named):
            self.repairs.add(EMPTY_OPTIONAL)
        return kept

    def is_further_key(self, key: str, value: object, options: list[Json]) -> bool:
        """Whether the schema describes keys beyond the declared ones, and this one fits."""
        schemas = (self._lookup.further(option, key) for option in options)
        return any(schema is not None and self._may_fit(value, schema) for schema in schemas)

    def _is_placeholder(self, key: str, value: object, options: list[Json]) -> bool:
        """Whether it is an optional key whose value is empty and fails its schema."""
        is_empty = value in (None, "") or (isinstance(value, Untyped) and value in values.NULL_WORDS)
        if not is_empty or any(key in option.get("required", ()) for option in options):
            return False
        return not self._may_fit(value, self._lookup.part(options, key))

    def _may_fit(self, value: object, schema: object) -> bool:
        try:
            return self._lookup.error(Typer(self._lookup).value(value, schema), schema) is None
        except CannotJudge:
            return True


def wrong_tags(members: Json, option: Json) -> list[tuple[Any, Json]]:
    """The values that differ from their key's one fixed text, with its schema. Such a key names a branch."""
    parts = option.get("properties", {})
    fixed = {key: constants(parts[key]) for key in members if isinstance(parts.get(key), dict)}
    return [
        (members[key], parts[key])
        for key, tag in fixed.items()
        if len(tag) == 1 and isinstance(tag[0], str) and members[key] != tag[0]
    ]
