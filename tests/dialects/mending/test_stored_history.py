"""Turns that a Responses request only refers to."""

import pytest
from aiohttp import web

from tests.dialects.mending.examples import ASK, call, result, user
from tests.support.client import ask, request_for
from tests.support.offline import run
from tests.support.proxy import mitmdump
from tests.support.wire import RESPONSES, Reply

CALL, RESULT = call(RESPONSES, "{}"), result(RESPONSES, "Noon")
TOOLS = pytest.mark.parametrize("tools", [("get_weather",), ()], ids=["tools", "no tools"])


def reference(item_id):
    return {"type": "item_reference", "id": item_id}


THOUGHT, TEXT = reference("rs_1"), reference("msg_1")
MISSING = [
    ("previous_response_id", {"previous_response_id": "resp_1"}),
    ("previous_response_id", {"Previous_Response_ID": "resp_1", "input": [RESULT]}),
    ("conversation", {"conversation": "conv_1"}),
    ("conversation", {"conversation": {"id": "conv_1"}}),
    ("item_reference", {"input": [ASK, THOUGHT, TEXT, user("And then?")]}),
    ("item_reference", {"input": [ASK, {"id": "msg_1", "type": None}, user("And then?")]}),
    ("item_reference", {"input": [ASK, TEXT, reference("fc_1"), RESULT]}),
    ("item_reference", {"input": [ASK, reference("fc_1"), CALL, RESULT, RESULT]}),
    ("item_reference", {"input": [ASK, CALL, RESULT, TEXT, user("And then?"), CALL, RESULT]}),
]


@TOOLS
@pytest.mark.parametrize(("name", "members"), MISSING)
def test_a_request_without_its_earlier_turns_is_refused(ollama, proxy, stream, tools, name, members):
    got = ask(proxy.url, RESPONSES, tools=tools, stream=stream, **members)
    assert (got.status, ollama.chats) == (400, [])
    assert name in got.error
    assert "store: false" in got.error


@TOOLS
@pytest.mark.parametrize(
    "turn", [[THOUGHT, CALL], [THOUGHT, TEXT, CALL], [TEXT, THOUGHT, CALL], [TEXT, CALL, reference("msg_2")]]
)
def test_the_vercel_ai_sdks_round_of_calls_works(ollama, proxy, stream, tools, turn):
    ollama.script("At noon.")
    got = ask(proxy.url, RESPONSES, tools=tools, stream=stream, input=[ASK, *turn, RESULT])
    assert (got.text, ollama.chats[0].body["input"]) == ("At noon.", [ASK, CALL, RESULT])


@TOOLS
def test_empty_fields_and_items_with_ids_refer_to_nothing(ollama, proxy, tools):
    ollama.script("Hello.")
    members = {
        "previous_response_id": None,
        "conversation": "",
        "store": True,
        "input": [ASK | {"id": "msg_1"}],
    }
    assert ask(proxy.url, RESPONSES, tools=tools, **members).text == "Hello."
    assert ollama.chats[0].body == request_for(RESPONSES, tools, **members)


@TOOLS
def test_a_cloud_model_gets_the_request_as_it_came(ollama, proxy, tools):
    ollama.models["big:cloud"] = ollama.models["tagged"]
    ollama.script("Hello.")
    members = {"model": "big:cloud", "previous_response_id": "resp_1", "input": [THOUGHT, TEXT, ASK]}
    assert ask(proxy.url, RESPONSES, tools=tools, **members).text == "Hello."
    assert ollama.chats[0].body == request_for(RESPONSES, tools, **members)


def test_another_server_gets_the_request_as_it_came(ollama):
    async def no_such_route(request):
        return web.Response(status=404)

    ollama.other_routes["/api/version"] = no_such_route
    members = {"previous_response_id": "resp_1", "input": [THOUGHT, TEXT, ASK]}
    with mitmdump(ollama.url) as proxy:
        for tools in (("get_weather",), ()):
            ollama.script("Hello.")
            assert ask(proxy.url, RESPONSES, tools=tools, **members).text == "Hello."
            assert ollama.chats[-1].body == request_for(RESPONSES, tools, **members)


def test_another_servers_refusal_is_not_avoided_by_dropping_a_turn():
    body = request_for(RESPONSES, input=[ASK, TEXT, user("And then?")])
    got = run(RESPONSES, body, Reply(status=400, error="unknown item"), llama_server=True)
    assert (got.status, got.sent) == (400, [body])
