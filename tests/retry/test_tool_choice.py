import json

import pytest

from tests.support.cases import LEAK, OSLO, TAGGED, TWO_TOOLS, answer_envelope, call_envelope
from tests.support.client import request_for
from tests.support.offline import OfflineDriver, run
from tests.support.wire import CHAT, COMPLETIONS, MESSAGES, Reply
from toolfix.core.model import Model
from toolfix.core.tool import ToolChoice
from toolfix.dialects.neutral import BadRequest

RIGA = ("get_weather", {"city": "Riga"})
ACCOUNT = ("lookup_account", {"email": "a@example.com"})


def test_none_makes_no_call_and_loses_nothing(route, stream):
    body = request_for(route, TWO_TOOLS, stream=stream, choice="none")
    got = run(route, body, TAGGED, model=Model(obeys_format=True), format="always")
    assert (got.text, got.calls) == (TAGGED, [])
    assert "get_weather" not in json.dumps(got.sent)
    got = run(route, body, Reply(calls=[OSLO]))
    assert (got.text.strip(), got.calls) == (LEAK, [])
    assert got.reason != "tool_calls"


def test_required_has_no_answer_branch_and_prose_is_tried_again(route, stream):
    body = request_for(route, TWO_TOOLS, stream=stream, choice="required")
    got = run(route, body, "It is mild.", call_envelope(OSLO))
    assert (got.text, got.calls) == ("It is mild.", [OSLO])
    assert '"const": "answer"' not in json.dumps(got.sent)
    assert run(route, body, "No.", answer_envelope("Still no.")).text == "No."


def test_a_named_tool_is_the_only_one(route, stream):
    body = request_for(route, TWO_TOOLS, stream=stream, choice="get_weather")
    got = run(route, body, call_envelope(ACCOUNT), call_envelope(OSLO))
    assert (got.text, got.calls) == ("", [OSLO])
    assert "lookup_account" not in json.dumps(got.sent[0])
    assert run(route, body, Reply(calls=[ACCOUNT]), retries=0).calls == []


@pytest.mark.parametrize("reply", [Reply(call_envelope(OSLO, RIGA)), Reply(calls=[OSLO, RIGA])])
def test_without_parallel_calls_the_others_stay_text(route, stream, reply):
    switch = {"parallel_tool_calls": False}
    if route == MESSAGES:
        switch = {"tool_choice": {"type": "auto", "disable_parallel_tool_use": True}}
    got = run(
        route,
        request_for(route, TWO_TOOLS, stream=stream, **switch),
        reply,
        model=Model(obeys_format=True),
        format="always",
    )
    assert (got.calls, got.text.strip()) == ([OSLO], LEAK.replace("Oslo", "Riga"))
    assert '"maxItems": 1}' in json.dumps(got.sent)


@pytest.mark.parametrize(
    ("spelling", "choice"),
    [
        (None, ToolChoice()),
        ("REQUIRED", ToolChoice("required")),
        ("any", ToolChoice("required")),
        ("get_weather", ToolChoice("required", ("get_weather",))),
        ({"type": "function", "function": "get_weather"}, ToolChoice("required", ("get_weather",))),
        ({"type": "none", "function": {"name": "get_weather"}}, ToolChoice("none")),
        ({"type": "web_search"}, ToolChoice()),
        (
            {
                "type": "allowed_tools",
                "allowed_tools": {"mode": "auto", "tools": [{"function": {"name": "get_weather"}}]},
            },
            ToolChoice("auto", ("get_weather",)),
        ),
    ],
)
def test_spellings(spelling, choice):
    assert (
        OfflineDriver(COMPLETIONS, request_for(COMPLETIONS, TWO_TOOLS, tool_choice=spelling)).request.choice
        == choice
    )


@pytest.mark.parametrize(
    "spelling", ["sometimes", 7, {"type": 7}, {"type": "function", "function": {"name": "launch"}}]
)
def test_a_choice_that_cannot_be_honoured_is_refused(spelling):
    with pytest.raises(BadRequest, match="tool_choice"):
        OfflineDriver(CHAT, request_for(CHAT, tool_choice=spelling))
