import copy

import pytest

from tests.dialects.mending import examples
from tests.dialects.mending.damage import damaged_requests
from tests.dialects.mending.examples import (
    ACCEPTED,
    ASKING_TO_THINK,
    CHAT,
    COMPLETIONS,
    MESSAGES,
    REFUSED,
    RESPONSES,
)
from tests.support.mending import mend, without_thinking
from toolfix.dialects.mending.editing import Notes, mended


@pytest.mark.parametrize("example", REFUSED, ids=str)
def test_a_refused_request_is_mended_in_a_copy(example):
    before = copy.deepcopy(example.body)
    mended = mend(example.path, example.body)
    assert mended.body == example.mended
    assert example.body == before
    assert mended.notes
    assert mended.lost == example.lost == any("could not be restored" in note for note in mended.notes)
    assert mend(example.path, mended.body).body is mended.body


@pytest.mark.parametrize("example", ACCEPTED, ids=str)
def test_an_accepted_request_is_the_same_object(example):
    mended = mend(example.path, example.body)
    assert mended.body is example.body
    assert not mended.notes


def test_any_damage_is_survived_and_every_change_is_noted():
    for path, body in damaged_requests(3000):
        before = copy.deepcopy(body)
        mended = mend(path, body)
        assert "tools" in without_thinking(path, body) or "tools" not in body
        assert body == before
        assert bool(mended.notes) == (mended.body is not body), body
        assert not any(word in note for note in mended.notes for word in ("Brest", "tide", "Noon"))


def test_the_order_of_properties_is_kept():
    schema = examples.object_of(c="string", a=examples.STRING, b=True)
    [tool] = mend(MESSAGES, examples.request(MESSAGES, tools=[examples.tool(MESSAGES, schema)])).body["tools"]
    assert list(tool["input_schema"]["properties"]) == ["c", "a", "b"]


@pytest.mark.parametrize(
    ("path", "members"),
    [
        (CHAT, {"think": "deepest"}),
        (COMPLETIONS, {"reasoning_effort": "deepest"}),
        (COMPLETIONS, {"messages": "Hi"}),
        (MESSAGES, {"messages": [7]}),
        (RESPONSES, {"tools": ["tide"]}),
    ],
)
def test_what_cannot_be_understood_is_left_for_ollama_to_refuse(path, members):
    body = examples.request(path, **members)
    assert mend(path, body).body is body


def test_a_schema_too_deep_to_walk_is_left_alone():
    schema = "string"
    for _ in range(2000):
        schema = examples.object_of(inner=schema)
    body = examples.request(CHAT, tools=[examples.tool(CHAT, schema)])
    assert mend(CHAT, body).body is body


@pytest.mark.parametrize("example", ASKING_TO_THINK, ids=str)
def test_thinking_is_taken_out_of_a_copy(example):
    assert without_thinking(example.path, example.body) == example.mended != example.body


@pytest.mark.parametrize(
    ("path", "members"),
    [
        *((path, {}) for path in examples.ROUTES),
        (CHAT, {"think": False}),
        (COMPLETIONS, {"reasoning_effort": "none"}),
        (COMPLETIONS, {"reasoning_effort": "high", "reasoning": {"effort": "none"}}),
        (MESSAGES, {"thinking": {"type": "disabled"}, "output_config": {"effort": "high"}}),
        (RESPONSES, {"reasoning": {"summary": "auto"}, "reasoning_effort": "high"}),
    ],
)
def test_a_request_that_asks_for_no_thinking_is_the_same_object(path, members):
    body = examples.request(path, **members)
    assert without_thinking(path, body) is body


def test_rows_for_items_and_for_fields_may_share_a_place():
    rows = [("c.*", lambda value, notes: "item"), ("c.text", lambda value, notes: "field")]
    assert mended({"c": {"Text": 1, "*": 2}}, rows, Notes()) == {"c": {"Text": "field", "*": 2}}
    assert mended({"c": [1]}, rows, Notes()) == {"c": ["item"]}
