import pytest

from tests.support.cases import LEAK, OSLO, TOOLS
from tests.support.client import request_for
from tests.support.offline import run
from tests.support.wire import CHAT, COMPLETIONS, MESSAGES, RESPONSES, Reply
from toolfix.core.model import Model

THINKING = {
    CHAT: {"think": True},
    COMPLETIONS: {"reasoning_effort": "high"},
    RESPONSES: {"reasoning": {"effort": "high"}},
}


def test_calls_are_checked_against_what_the_client_meant(route):
    schema = {
        "type": "object",
        "properties": {"city": {"type": "string", "required": True}, "days": "integer"},
    }
    tool = {"type": "function", "function": TOOLS["get_weather"]["function"] | {"parameters": schema}}
    first, second = (
        Reply(calls=[("get_weather", {})]),
        Reply(calls=[("get_weather", {"city": "Oslo", "days": "3"})]),
    )
    got = run(route, request_for(route, [tool]), first, second)
    assert got.calls == [("get_weather", {"city": "Oslo", "days": 3})]
    assert "'required': True" not in str(got.sent)
    assert [notice.kind for notice in got.report.notices].count("mended") == 1


@pytest.mark.parametrize("route", THINKING)
def test_a_model_that_cannot_think_is_not_asked_to(route, stream):
    body = request_for(route, stream=stream, **THINKING[route])
    refusal = Reply(status=400, error='"m" does not support thinking')
    for got in (run(route, body, LEAK, model=Model(lacks_thinking=True)), run(route, body, refusal, LEAK)):
        assert (got.calls, any(got.sent[-1].get(name) for name in THINKING[route])) == ([OSLO], False)


def test_what_ollama_forgives_goes_as_it_came():
    body = request_for(MESSAGES, thinking={"type": "enabled"})
    assert run(MESSAGES, body, LEAK, model=Model(lacks_thinking=True)).sent == [body]


def test_content_that_cannot_be_restored_is_a_warning():
    body = request_for(RESPONSES)
    body["input"].append({"type": "hologram", "id": "h_1"})
    [warning] = run(RESPONSES, body, Reply(status=400, error="unknown type"), "Hi").report.notices
    assert (warning.kind, "could not be restored" in warning.detail) == ("warning", True)
