import json

import pytest

from toolfix import Call
from toolfix.arguments.toolset import Toolset
from toolfix.core.tool import Tool
from toolfix.literals.failures import Untyped

DEFINITIONS = {
    "count": {"type": "integer"},
    "tree": {
        "type": "object",
        "properties": {"n": {"$ref": "#/$defs/count"}, "next": {"$ref": "#/$defs/tree"}},
    },
    "loop": {"$ref": "#/$defs/loop"},
}


def tagged(kind, value_type):
    return {"type": "object", "properties": {"kind": {"const": kind}, "value": {"type": value_type}}}


def mend(schema, value):
    root = {"type": "object", "properties": {"x": schema}, "$defs": DEFINITIONS}
    return Toolset([Tool("f", "", root)]).mend(Call("f", {"x": value}))


@pytest.mark.parametrize(
    ("schema", "written", "meant"),
    [
        ({"$ref": "#/$defs/count"}, "3", 3),
        ({"allOf": [{"$ref": "#/$defs/count"}]}, "3.0", 3),
        ({"type": ["integer", "null"]}, "null", None),
        ({"type": "INTEGER"}, "12345678901234567890123", 12345678901234567890123),
        ({"type": "boolean"}, "False", False),
        ({"enum": [1, 2]}, "2", 2),
        ({"anyOf": [{"enum": ["auto"]}, {"type": "integer"}]}, "5", 5),
        ({"$ref": "#/$defs/tree"}, '{"next": {"n": "2"}}', {"next": {"n": 2}}),
        ({"type": "object", "additionalProperties": {"type": "string"}}, {"a": 1}, {"a": "1"}),
        ({"prefixItems": [{"type": "integer"}, {"type": "string"}]}, ["1", 2], [1, "2"]),
        (
            {"oneOf": [tagged("a", "string"), tagged("b", "integer")]},
            {"kind": "b", "value": "1"},
            {"kind": "b", "value": 1},
        ),
        ({"type": ["string", "integer"]}, Untyped("3"), "3"),
        ({"type": ["string", "null"]}, Untyped("null"), None),
        ({"type": "string"}, Untyped("null"), "null"),
        ({"type": "array"}, Untyped("['a', True]"), ["a", True]),
        ({"description": "typeless"}, Untyped("007"), "007"),
        ({"type": "string", "nullable": True}, None, None),
    ],
)
def test_values_take_the_schemas_type(schema, written, meant):
    call = mend(schema, written)
    assert (json.dumps(call.arguments["x"]), call.error) == (json.dumps(meant), None)


@pytest.mark.parametrize(
    ("schema", "written"),
    [
        ({"type": "integer"}, "007"),
        ({"type": "integer"}, "2.5"),
        ({"type": "integer"}, True),
        ({"type": "number"}, "0.12345678901234567890123"),
        ({"type": "number"}, "NaN"),
        ({"type": "boolean"}, "yes"),
        ({"type": "array"}, "one two"),
        ({"type": "array"}, '["unclosed"'),
        ({"type": "string", "pattern": r"^\p{Lu}"}, "lower"),
        ({"properties": {"a": {"type": "integer"}}, "required": ["b"]}, {"a": "1"}),
    ],
)
def test_a_call_that_cannot_be_mended_stays_as_written(schema, written):
    call = mend(schema, written)
    assert (call.arguments, call.repairs) == ({"x": written}, ())
    assert call.error.startswith("x: ")


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "#/$defs/loop"},
        {"$ref": "#/nowhere"},
        {"$ref": "other.json"},
        {"type": "text"},
        {"pattern": "("},
        {"pattern": "^(a|aa|a?)+$"},
        {"minLength": "x"},
        None,
    ],
)
def test_an_unusable_schema_changes_nothing(schema):
    call = mend(schema, "a" * 60 + "!")
    assert (call.arguments, call.repairs) == ({"x": "a" * 60 + "!"}, ())


@pytest.mark.parametrize(
    ("schema", "written", "meant"),
    [
        ({"type": "str"}, 3, "3"),
        ({"type": "Int"}, "3", 3),
        ({"type": ["FLOAT", "None"]}, "2.5", 2.5),
        ({"type": "dict"}, "{}", {}),
        ({"type": "list", "items": "bool"}, '["true"]', [True]),
        ({"type": "any"}, [1], [1]),
        ({"type": ["integer", "Path"]}, "3", "3"),
        ("integer", Untyped("3"), 3),
        (True, "3", "3"),
        ({"properties": {"type": "int", "required": "bool"}}, {"type": "1"}, {"type": 1}),
    ],
)
def test_a_sloppy_schema_means_what_its_author_meant(schema, written, meant):
    call = mend(schema, written)
    assert (json.dumps(call.arguments["x"]), call.error) == (json.dumps(meant), None)


def test_a_property_can_call_itself_required():
    schema = {"properties": {"a": {"type": "str", "required": True}, "b": {"required": False}}}
    assert mend(schema, {"a": "1"}).error is None
    assert "'a' is a required" in mend(schema, {"b": "1"}).error
