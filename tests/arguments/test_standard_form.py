"""The Python API and the grammar read an odd schema as the proxy does."""

import json

import pytest

from tests.support.awkward_tools import mcp_tools
from tests.support.client import request_for
from tests.support.offline import run
from tests.support.wire import Reply
from toolfix import recover_calls
from toolfix.core import tool as tool_module
from toolfix.core.tool import Tool
from toolfix.request.constrain.grammar import call_schemas

DAYS = {"days": {"type": "integer"}}
MEANT = {"type": "object", "properties": DAYS, "required": ["days"]}
ODD = [
    MEANT | {"properties": [{"name": "days", "type": "integer"}]},
    MEANT | {"properties": json.dumps(DAYS)},
    MEANT | {"properties": {"days": "int"}},
    MEANT | {"properties": {"days": '{"type": "integer"}'}},
    MEANT | {"properties": {"days": {"type": {"type": "integer"}}}},
    MEANT | {"properties": {"days": {"anyOf": {"type": "integer"}}}},
    MEANT | {"properties": {"days": {"type": [{"type": "integer"}]}}},
    MEANT | {"required": "days"},
    MEANT | {"required": {"days": True}},
    {"properties": DAYS | {"required": ["days"]}},
    {"properties": {"days": {"type": "integer", "required": "true"}}},
    [{"name": "days", "type": "integer", "required": True}],
    json.dumps(MEANT),
]


def recovered(schema, arguments):
    text = f"<tool_call>{json.dumps({'name': 'tide', 'arguments': arguments})}</tool_call>"
    [call] = recover_calls(text, [{"name": "tide", "parameters": schema}]).calls
    return call


@pytest.mark.parametrize("schema", ODD)
def test_the_python_api_mends_and_judges_by_the_schema_that_was_meant(schema):
    assert recovered(schema, {"days": "3"}).arguments == {"days": 3}
    assert "'days' is a required" in recovered(schema, {}).error


@pytest.mark.parametrize("schema", ODD)
def test_the_grammar_is_that_of_the_schema_that_was_meant(schema):
    odd = Tool.from_definition({"name": "tide", "parameters": schema})
    assert call_schemas([odd]) == call_schemas([Tool("tide", "", MEANT)])


def test_only_a_tool_that_is_called_is_normalised_and_only_once(route, monkeypatch):
    seen, real = [], tool_module.standard_form
    monkeypatch.setattr(tool_module, "standard_form", lambda schema: seen.append(schema) or real(schema))
    calls = [("get_weather", {"city": city}) for city in ("Oslo", "Bergen")]
    assert run(route, request_for(route, ["get_weather", *mcp_tools(100)]), Reply(calls=calls)).calls == calls
    assert len(seen) == 1
