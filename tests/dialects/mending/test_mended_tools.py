"""A call is judged, constrained and described by its tool's mended schema."""

import json

import pytest

from tests.dialects.mending.examples import REFUSED, RESPONSES, object_of, tool
from tests.support.client import request_for
from tests.support.offline import DIALECT, run
from tests.support.wire import CHAT, Reply
from toolfix.core.model import Model
from toolfix.request.intake import read_body

MEANT = object_of(days={"type": "integer"})
ODD = [
    {"type": "object", "properties": [{"name": "days", "type": "integer"}]},
    {"type": "object", "properties": json.dumps(MEANT["properties"])},
    object_of(days="int"),
    object_of(days={"type": {"type": "integer"}}),
    object_of(days='{"type": "integer"}'),
    json.dumps(MEANT),
]


def offering(route, schema, **members):
    return request_for(route, **members) | {"tools": [tool(route, schema)]}


def tools_of(path, body):
    return read_body(DIALECT[path], json.dumps(body).encode()).request.tools


@pytest.mark.parametrize("example", REFUSED, ids=str)
def test_a_request_has_the_tools_of_its_mended_form(example):
    assert tools_of(example.path, example.body) == tools_of(example.path, example.mended)


@pytest.mark.parametrize("schema", ODD)
@pytest.mark.parametrize("llama_server", [False, True])
def test_a_value_gets_the_type_that_was_meant(route, stream, schema, llama_server):
    body, is_other = offering(route, schema, stream=stream), llama_server and route != CHAT
    got = run(route, body, Reply(calls=[("tide", {"days": "3"})]), llama_server=is_other)
    assert (got.calls, got.sent == [body]) == ([("tide", {"days": 3})], is_other)


@pytest.mark.parametrize("schema", ODD)
def test_a_constrained_turn_is_that_of_the_mended_schema(route, schema):
    odd, meant = (
        run(route, offering(route, each), "Hello.", model=Model(lacks_tools=True), retries=0).sent
        for each in (schema, MEANT)
    )
    assert odd == meant


@pytest.mark.parametrize("schema", ODD)
def test_a_tool_in_a_namespace_is_mended_too(schema):
    space = {"type": "namespace", "name": "sea", "tools": [tool(RESPONSES, schema)]}
    [read] = tools_of(RESPONSES, request_for(RESPONSES) | {"tools": [space]})
    assert (read.name, read.schema) == ("sea.tide", MEANT)
