"""The `format` of a constrained turn.

Ollama turns it into a grammar with a converter that refuses or crashes on much of JSON Schema, so each
tool's schema is rebuilt from a safe subset. What that leaves out is checked after the reply.
"""

import re
from collections.abc import Container
from dataclasses import dataclass
from itertools import permutations
from threading import Lock

from cachetools import LRUCache, cached

from toolfix.core import schemas
from toolfix.core.doubt import Readings
from toolfix.core.envelope import ACTION, ANSWER, CALL, CALLS, TEXT
from toolfix.core.standard_form import constants, types
from toolfix.core.tool import Tool, ToolChoice
from toolfix.core.wire_json import Json, dump

MAX_CALLS = 8  # unbounded, a small model repeats itself to the token limit
MAX_DEPTH = 6
MAX_NODES = 400  # for one tool: references can multiply a schema without end
MAX_ENUM = 200
MAX_ORDERED_OPTIONAL = 3  # with more optional keys, an object takes any key
CLIENTS_SCHEMA = "answer"  # its name among the definitions

# Ollama cuts the grammar, without a word, at four times the schema's size and within these bounds.
_GRAMMAR_FLOOR = 32 * 1024
_GRAMMAR_CEILING = 1024 * 1024
_PLAIN = re.compile(r'[^"\\\x00-\x1f\x7f\ud800-\udfff]*')
_WORD = re.compile(r"[\w-]+", re.ASCII)
_ANY_OBJECT: Json = {"type": "object"}
_ANY: Json = {"type": ["string", "number", "boolean", "null", "array", "object"]}


def _object(members: Json, required: Container[str]) -> Json:
    """An object with only these keys, written in this order.

    Newer Ollama sorts the keys of `properties`, and a model that must write a call's arguments before its
    name writes valid but wrong calls. A list keeps its order. In it, `anyOf` marks a key as optional.
    """
    if not members:
        return {"type": "object", "properties": {}}
    parts = [
        {"properties": {name: member}, "required": [name]}
        if name in required
        else {"anyOf": [{"properties": {name: member}}]}
        for name, member in members.items()
    ]
    return {"type": "object", "allOf": parts}


def _open_object(required: Json) -> Json:
    """An object with these keys, and then any others. Only `properties` can say so."""
    names = list(required)
    if not names or names != sorted(names) or not all(map(_WORD.fullmatch, names)):
        # Sorting would change their order, or a key would go unescaped into one of the grammar's classes.
        return _ANY_OBJECT
    return {"type": "object", "properties": required, "required": names, "additionalProperties": True}


def members_of(schema: Json) -> Json:
    """The keys of a reduced object, with their schemas."""
    parts = [part.get("anyOf", [part])[0] for part in schema.get("allOf", [schema])]
    return {name: member for part in parts for name, member in part.get("properties", {}).items()}


def without_all_of(schema: Json) -> Json:
    """The same schema for xgrammar, under which an `allOf` of several parts allows any value."""
    plain = dict(schema)
    if "anyOf" in schema:
        plain["anyOf"] = list(map(without_all_of, schema["anyOf"]))
    if "items" in schema:
        plain["items"] = without_all_of(schema["items"])
    if "$defs" in schema:
        named = schema["$defs"].items()
        plain["$defs"] = {key: part if key == CLIENTS_SCHEMA else without_all_of(part) for key, part in named}
    if "anyOf" not in schema and (members := members_of(schema)):
        plain["properties"] = {name: without_all_of(member) for name, member in members.items()}
    if parts := plain.pop("allOf", None):
        plain["required"] = [name for part in parts for name in part.get("required", ())]
        plain["additionalProperties"] = False
    return plain


def _is_safe(value: object) -> bool:
    if isinstance(value, str):
        return bool(_PLAIN.fullmatch(value))
    return value is None or (isinstance(value, int | float) and abs(value) < 2**53)


def _is_safe_key(name: str) -> bool:
    return name not in ("", "$ref") and _is_safe(name)


class _Reducer:
    def __init__(self, root: Json) -> None:
        self._root = root
        self._nodes = 0

    def arguments(self) -> Json:
        return _union([self._arguments(option) for option in schemas.alternatives(self._root, self._root)])

    def _arguments(self, option: Json) -> Json:
        # No schema, or empty `properties`, is how a tool says that it takes no arguments.
        lists_none = not option or option.get("properties") == {}
        takes_none = lists_none and not (_is_open(option) or "required" in option)
        return _object({}, ()) if takes_none else self._object(option, 0)

    def reduce(self, schema: object, depth: int) -> Json:
        self._nodes += 1
        if depth > MAX_DEPTH or self._nodes > MAX_NODES:
            return _ANY
        options = schemas.alternatives(schema, self._root)
        return _union([branch for option in options for branch in self._branches(option, depth)])

    def _branches(self, option: Json, depth: int) -> list[Json]:
        values = constants(option)
        if 0 < len(values) <= MAX_ENUM and all(map(_is_safe, values)):
            return [{"enum": [*values, None] if option.get("nullable") is True else values}]
        return [self._typed(kind, option, depth) for kind in types(option)] or [_ANY]

    def _typed(self, kind: str, option: Json, depth: int) -> Json:
        if kind == "object":
            return self._object(option, depth)
        reduced: Json = {"type": kind}
        if kind == "array" and isinstance(option.get("items"), dict) and "prefixItems" not in option:
            reduced["items"] = self.reduce(option["items"], depth + 1)
            if isinstance(option.get("minItems"), int) and option["minItems"] > 0:
                reduced["minItems"] = 1
        return reduced

    def _object(self, option: Json, depth: int) -> Json:
        required = option.get("required", ())
        declared = option.get("properties", {})
        listed: Json = declared | {name: {} for name in required if name not in declared}
        if self._nodes + len(listed) > MAX_NODES or not all(map(_is_safe_key, listed)):
            return _ANY_OBJECT
        before = self._nodes
        members = {name: self.reduce(part, depth + 1) for name, part in listed.items()}
        first = {name: member for name, member in members.items() if name in required}
        optional = [name for name in members if name not in first]
        if not declared or _is_open(option) or len(optional) > MAX_ORDERED_OPTIONAL:
            return _open_object(first)
        # The grammar takes optional keys only in the order given, so each order is a branch.
        orders = list(permutations(optional))
        copies = (self._nodes - before) * (len(orders) - 1)
        if self._nodes + copies > MAX_NODES:
            return _open_object(first)
        self._nodes += copies
        return _union([_object(first | {name: members[name] for name in order}, first) for order in orders])


def _is_open(option: Json) -> bool:
    return option.get("additionalProperties", False) is not False or "patternProperties" in option


def _union(branches: list[Json]) -> Json:
    distinct = list({dump(branch): branch for branch in branches}.values())
    if not distinct or _ANY in distinct:
        return _ANY
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


def _grammar_size(schema: Json, path: int) -> int:
    """An upper estimate. Each rule is named after its path, and the name is written several times."""
    size = 60 + 2 * path + 2 * len(dump(constants(schema)))
    for name, member in members_of(schema).items():
        length = len(dump(name))
        size += 60 + length + 8 * (path + length) + _grammar_size(member, path + length)
        size += 40 * length * ("additionalProperties" in schema)
    for branch in (*schema.get("anyOf", ()), *([schema["items"]] if "items" in schema else ())):
        size += 2 * path + _grammar_size(branch, path + 6)
    return size


@dataclass(frozen=True, slots=True)
class CallSchemas:
    definitions: Json
    grammar_size: int


def _call(tool: Tool, arguments: Json) -> Json:
    name = {"const": tool.name} if _is_safe(tool.name) else {"type": "string"}
    return _object({"name": name, "arguments": arguments}, ["name", "arguments"])


# Agents send the same tools with every turn. The key is JSON, because in Python 1 equals True.
@cached(LRUCache(16), key=lambda tools: dump([(tool.name, tool.schema) for tool in tools]), lock=Lock())
def call_schemas(tools: list[Tool]) -> CallSchemas:
    """One schema for each tool's call. Tools that no longer fit the grammar take any arguments."""
    definitions = {f"t{number}": _call(tool, _ANY_OBJECT) for number, tool in enumerate(tools)}
    size = 4096 + sum(_grammar_size(call, 6) for call in definitions.values())
    for key, tool in zip(definitions, tools, strict=True):
        call = _call(tool, _Reducer(tool.standard_schema).arguments())
        if (grown := size + _grammar_size(call, 6) - _grammar_size(definitions[key], 6)) < _GRAMMAR_CEILING:
            definitions[key], size = call, grown
    return CallSchemas(definitions, size)


def pinned_call(tool: Tool, readings: Readings) -> CallSchemas:
    """A call whose arguments can only have the values that the failed attempt can be read as."""
    if not readings or not all(map(_is_safe_key, readings)):
        return call_schemas([tool])
    pinned = {
        key: {"const": values[0]} if len(values) == 1 else {"enum": list(values)}
        for key, values in readings.items()
    }
    root = tool.standard_schema
    reducer, options = _Reducer(root), schemas.alternatives(root, root)
    declared = {key: part for option in options for key, part in option.get("properties", {}).items()}
    others = {key: reducer.reduce(part, 1) for key, part in declared.items() if _is_safe_key(key)}
    # A value that could not be listed is left open, in the place that the tool gives it.
    members = others | pinned
    call = _call(tool, _object(members, [*pinned, *root.get("required", ())]))
    return CallSchemas({"t0": call}, 4096 + 2 * _grammar_size(call, 6))


def answer_schema(key: str, content: Json) -> Json:
    return _object({ACTION: {"const": ANSWER}, key: content}, [ACTION, key])


def turn_schema(calls: CallSchemas, *, may_answer: bool, max_calls: int = MAX_CALLS) -> Json:
    # References keep the rules' names short, and with them the grammar.
    one_call = {"anyOf": [{"$ref": f"#/$defs/{name}"} for name in calls.definitions]}
    listed = {"type": "array", "items": one_call, "minItems": 1, "maxItems": max_calls}
    schema = _object({ACTION: {"const": CALL}, CALLS: listed}, [ACTION, CALLS])
    if may_answer:
        schema = {"anyOf": [answer_schema(TEXT, {"type": "string"}), schema]}
    schema["$defs"] = calls.definitions
    if calls.grammar_size > _GRAMMAR_FLOOR:
        schema["$comment"] = " " * (calls.grammar_size // 4 - len(dump(calls.definitions)))
    return schema


def envelope_schema(tools: list[Tool], choice: ToolChoice, max_calls: int = MAX_CALLS) -> Json:
    most = min(max_calls, MAX_CALLS) if choice.parallel else 1
    return turn_schema(call_schemas(tools), may_answer=choice.mode != "required", max_calls=most)


# The name is left open, so that a call to a tool that was never offered shows as one.
_ANY_CALL = _object({"name": {"type": "string"}, "arguments": _ANY_OBJECT}, ["name", "arguments"])
ANY_CALL_OR_ANSWER = {"anyOf": [_ANY_CALL, answer_schema(TEXT, {"type": "string"})]}
