import json

import pytest
from jsonschema import Draft202012Validator

from tests.support.awkward_tools import AWKWARD_TOOLS, mcp_tools
from tests.support.cases import CASES, TOOLS, answer_envelope, call_envelope
from toolfix.core.tool import Tool
from toolfix.request.constrain.grammar import MAX_CALLS, call_schemas, members_of, turn_schema

SAFE_KEYWORDS = {
    "type",
    "properties",
    "required",
    "items",
    "minItems",
    "enum",
    "const",
    "anyOf",
    "allOf",
    "additionalProperties",
}


def schemas_of(tools):
    return call_schemas([Tool.from_definition(tool) for tool in tools])


def assert_safe(schema):
    assert schema.keys() <= SAFE_KEYWORDS
    assert any(schema.get(keyword) for keyword in ("type", "enum", "const", "anyOf"))
    keys = members_of(schema)
    assert "$ref" not in keys
    if "additionalProperties" in schema:
        assert all(key.isascii() and "]" not in key for key in keys)
    parts = [*keys.values(), *schema.get("anyOf", ()), schema.get("items")]
    for part in parts:
        if part is not None:
            assert_safe(part)


@pytest.mark.parametrize("tool", AWKWARD_TOOLS, ids=lambda tool: tool["function"]["name"])
def test_only_the_safe_subset_is_left(tool):
    [call] = schemas_of([tool]).definitions.values()
    assert_safe(call)
    assert len(json.dumps(call)) < 50_000


def test_the_schema_takes_right_calls_and_refuses_wrong_ones():
    schema = turn_schema(schemas_of(TOOLS.values()), may_answer=True)

    def accepts(envelope):
        return Draft202012Validator(schema).is_valid(json.loads(envelope))

    assert all(accepts(call_envelope(call.values())) for case in CASES for call in case["calls"])
    assert accepts(answer_envelope("Hi"))
    for wrong in (
        [],
        [("launch", {})],
        [("bash", {})],
        [("bash", {"command": 1})],
        [("get_time", {})] * (MAX_CALLS + 1),
    ):
        assert not accepts(call_envelope(*wrong))


@pytest.mark.parametrize("count", [1, 100, 1000])
def test_the_grammar_fits_the_room_that_ollama_gives_it(count):
    calls = schemas_of(mcp_tools(count))
    size = len(json.dumps(turn_schema(calls, may_answer=True), separators=(",", ":")))
    assert len(calls.definitions) == count
    assert calls.grammar_size <= min(max(4 * size, 32 * 1024), 1024 * 1024)


def key_orders(schema):
    """The orders in which the grammar writes a closed object's keys, once Ollama has sorted the schema."""
    schema = json.loads(json.dumps(schema, sort_keys=True))
    return [list(members_of(branch)) for branch in schema.get("anyOf", [schema])]


def call_schema(parameters):
    [call] = schemas_of([{"name": "f", "parameters": parameters}]).definitions.values()
    return call


def test_keys_keep_their_order_and_optional_ones_come_in_any():
    keys = {name: {"type": "string"} for name in ("path", "content", "offset", "limit")}
    call = call_schema({"properties": keys, "required": ["path", "content"]})
    assert key_orders(call) == [["name", "arguments"]]
    assert key_orders(members_of(call)["arguments"]) == [
        ["path", "content", "offset", "limit"],
        ["path", "content", "limit", "offset"],
    ]


@pytest.mark.parametrize(
    "parameters",
    [
        {"type": "object"},
        {"type": "object", "additionalProperties": {"type": "string"}},
        {"type": "object", "required": ["a"]},
        {"properties": {name: {} for name in "abcde"}, "required": ["a"]},
    ],
)
def test_an_object_that_may_have_other_keys_stays_open(parameters):
    arguments = members_of(call_schema(parameters))["arguments"]
    assert arguments == {"type": "object"} or arguments["additionalProperties"] is True


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"type": ["string", "float"]}, 1.5),
        ({"type": ["string", "Path"]}, 1),
        ({"type": "dict"}, {"a": 1}),
        ({"type": "String", "enum": ["a"], "nullable": True}, None),
    ],
)
def test_a_sloppy_type_forbids_nothing_that_it_means(schema, value):
    validator = Draft202012Validator(call_schema({"properties": {"key": schema}}))
    assert validator.is_valid({"name": "f", "arguments": {"key": value}})
