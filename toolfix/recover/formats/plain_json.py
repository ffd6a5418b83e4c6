"""`{"name": ..., "arguments": {...}}`, in a list, an OpenAI `function` object or a `tool_calls` wrapper."""

from typing import Any

import regex

from toolfix.core import envelope
from toolfix.core.call import Call
from toolfix.core.tool import Tool
from toolfix.recover.call import NotACall
from toolfix.recover.cursor import GAP, Parse
from toolfix.recover.formats.format import Form, Format, Place, Reading
from toolfix.recover.literals import JsonReader, parse_text
from toolfix.wire_json import Json

_ARGUMENT_KEYS = {"arguments", "parameters"}
_LABEL_KEYS = {"type", "id", "index"}
_KEYS = {"name", "function", envelope.CALLS, envelope.ACTION} | _ARGUMENT_KEYS | _LABEL_KEYS
_SCHEMA_KEYS = {"type", "properties", "required", "additionalProperties"}
_FENCE = regex.compile(r"```(?:json)?\s")
_FENCE_END = regex.compile(GAP + "```")


class _CallReader(JsonReader):
    """Gives up at the first key or name that no call has, so that other JSON is not held."""

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading.cursor, reading.repairs)
        self._on_name = reading.on_name
        self._in_arguments = False

    def member(self, key: str) -> Parse[Any]:
        if self._in_arguments:
            return (yield from self.value())
        if key not in _KEYS:
            raise NotACall("it has keys that no call has")
        self._in_arguments = key in _ARGUMENT_KEYS
        value = yield from self.value()
        self._in_arguments = False
        if key == "name" and isinstance(value, str):
            self._on_name(value)
        return value


def read(reading: Reading) -> Parse[list[Call]]:
    reading.json = _CallReader(reading)
    value = yield from reading.json.value()
    yield from reading.json.surplus_brace()
    label = FORMAT.name
    if isinstance(value, dict) and envelope.CALLS in value:
        if (
            value.keys() - {envelope.ACTION, envelope.CALLS}
            or value.get(envelope.ACTION, envelope.CALL) != envelope.CALL
        ):
            raise NotACall("it has keys that no call has")
        label = envelope.FORMAT if envelope.ACTION in value else label
        value = value[envelope.CALLS]
    elif isinstance(value, dict) and value.keys() == {"name", "arguments"}:
        return [_call(value, reading, label, exact=True)]
    if not (items := value if isinstance(value, list) else [value]):
        raise NotACall("its list of calls is empty")
    return [_call(item, reading, label) for item in items]


def _call(item: object, reading: Reading, label: str, *, exact: bool = False) -> Call:
    if isinstance(item, dict) and item.keys() - _LABEL_KEYS == {"function"}:
        item = item["function"]
    if not isinstance(item, dict) or not isinstance(name := item.get("name"), str):
        raise NotACall("it names no tool")
    others = item.keys() - _LABEL_KEYS - {"name"}
    if len(others) > 1 or others - _ARGUMENT_KEYS:
        raise NotACall("it has keys that no call has")
    tool = reading.tools.require(name)
    arguments = item[others.pop()] if others else None
    if arguments in (None, "") and not tool.parameters:
        arguments = {}
    if isinstance(arguments, str):
        arguments = parse_text(arguments, reading.repairs)
    if not isinstance(arguments, dict):
        raise NotACall("it has no object of arguments")
    if _is_definition(arguments, tool):
        raise NotACall("it repeats the tool's definition")
    reading.exact = exact
    return Call(name, arguments, label)


def _is_definition(arguments: Json, tool: Tool) -> bool:
    declared = tool.parameters
    if arguments.get("type") == "object" and isinstance(arguments.get("properties"), dict):
        return "properties" not in declared or arguments["properties"].keys() == declared.keys()
    if arguments.keys() <= _SCHEMA_KEYS - declared.keys():
        return arguments.get("type") == "object" or "properties" in arguments
    return all(
        isinstance(value, dict)
        and isinstance(schema := declared.get(key), dict)
        and "type" in value
        and value["type"] == schema.get("type")
        and value.keys() <= schema.keys() | {"description"}
        for key, value in arguments.items()
    )


def _read_fenced(reading: Reading) -> Parse[list[Call]]:
    yield from reading.expect(_FENCE)
    calls = yield from read(reading)
    yield from reading.cursor.take(_FENCE_END)
    return calls


FORM = Form(rf"(?:\[{GAP})?\{{{GAP}[\"']", read, tagged=False)
FORMAT = Format("json", forms=(FORM, Form(_FENCE.pattern, _read_fenced, Place.WRAPPED, tagged=False)))
