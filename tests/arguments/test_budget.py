"""Judging a call is bounded. The clock here counts how often it is read, so no test depends on time."""

import gc
import itertools

import pytest

from toolfix import Call
from toolfix.arguments import validation
from toolfix.arguments.toolset import Toolset
from toolfix.core.tool import Tool
from toolfix.literals.failures import Untyped

TICK = 0.0001
NODE = {"$ref": "#/$defs/node"}
OPERATORS = [
    {"type": "object", "properties": {"left": NODE, "right": NODE, "op": {"const": op}}} for op in "+-*/"
]
BACKTRACKING = {"^(a|aa|a?)+$": {"type": "integer"}}
LONG_KEY = {"a" * 60 + "!": "x"}


@pytest.fixture
def clock(monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(validation, "thread_time", lambda: next(ticks) * TICK)
    return validation.thread_time


def toolset(schema):
    properties = {"x": schema, "n": {"type": "integer"}}
    node = {"$schema": "http://json-schema.org/draft-07/schema#", "anyOf": [*OPERATORS, {"type": "number"}]}
    return Toolset([Tool("f", "", {"properties": properties, "$defs": {"node": node}})])


def tree(depth):
    return {"left": tree(depth - 1), "right": 1, "op": "/"} if depth else 1


def test_a_call_that_cannot_be_judged_in_time_is_delivered(clock):
    call = toolset(NODE).mend(Call("f", {"x": tree(20)}))
    assert (call.arguments, call.error) == ({"x": tree(20)}, None)
    assert clock() < validation.CALL_SECONDS * 1.1


def test_a_pause_of_the_garbage_collector_costs_no_repair(clock, monkeypatch):
    pauses, thresholds, tools = [], gc.get_threshold(), toolset({})
    monkeypatch.setattr(validation, "thread_time", lambda: clock() + len(pauses) * validation.CALL_SECONDS)
    gc.callbacks.append(pause := lambda phase, info: pauses.append(phase))
    gc.set_threshold(1)
    try:
        calls = [tools.mend(Call("f", {"n": "3"})) for _ in range(5)]
    finally:
        gc.set_threshold(*thresholds)
        gc.callbacks.remove(pause)
    assert ([call.arguments for call in calls], bool(pauses), gc.isenabled()) == ([{"n": 3}] * 5, True, True)


def test_the_calls_of_a_reply_share_a_budget_and_keep_their_plain_types(clock):
    tools = toolset(NODE)
    calls = [tools.mend(Call("f", {"x": tree(12), "n": Untyped("3")})) for _ in range(20)]
    assert [(call.arguments["n"], call.error) for call in calls] == [(3, None)] * 20
    assert clock() < validation.REPLY_SECONDS * 1.3


@pytest.mark.parametrize(
    "schema",
    [
        {"patternProperties": BACKTRACKING},
        {"additionalProperties": {"type": "string"}, "patternProperties": BACKTRACKING},
        {"unevaluatedProperties": {"type": "string"}, "patternProperties": BACKTRACKING},
    ],
)
def test_a_backtracking_pattern_for_keys_ends(schema):
    assert toolset(schema).mend(Call("f", {"x": LONG_KEY})).error is None


def test_a_long_array_of_unique_items_ends():
    items = [{"n": number} for number in range(30_000)]
    assert toolset({"uniqueItems": True}).mend(Call("f", {"x": items})).error is None


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"uniqueItems": True}, [1, True, "1", [1], {}, []], [{"a": 1, "b": 2}, {"b": 2.0, "a": 1}]),
        ({"patternProperties": {"^n": {"type": "null"}}}, {"n": None, "m": 1}, {"n": 1}),
        ({"patternProperties": {"^n": {}}, "additionalProperties": False}, {"n": 1}, {"m": 1}),
        ({"properties": {"n": {}}, "unevaluatedProperties": False}, {"n": 1}, {"m": 1}),
        (NODE, tree(2), {"op": "%"}),
    ],
)
def test_the_replaced_keywords_still_judge(schema, good, bad):
    assert toolset(schema).mend(Call("f", {"x": good})).error is None
    assert toolset(schema).mend(Call("f", {"x": bad})).error


def test_a_search_that_runs_out_of_time_leaves_the_call_its_error(clock):
    written = {"x": [[1]] * 300}
    call = toolset({"items": {"type": "integer"}}).mend(Call("f", written))
    assert (call.arguments, call.repairs) == (written, ())
    assert call.error.startswith("x.0: ")
    assert clock() < validation.CALL_SECONDS * 1.3
