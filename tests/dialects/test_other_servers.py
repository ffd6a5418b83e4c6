import json

import pytest

from tests.support import llama_wire
from tests.support.cases import LEAK, OSLO, TAGGED, TWO_TOOLS, answer_envelope, call_envelope
from tests.support.client import events, read_reply, request_for
from tests.support.llama_wire import chunk
from tests.support.offline import OfflineDriver, run
from tests.support.scanning import split
from tests.support.wire import COMPLETIONS, MESSAGES, RESPONSES, Reply
from toolfix.exchange.events import Data, End, Head, Tick
from toolfix.exchange.memory import ModelMemory

BERGEN = ("get_weather", {"city": "Bergen"})


@pytest.fixture(params=[COMPLETIONS, MESSAGES, RESPONSES])
def route(request):
    return request.param


def served(route, body, *replies, **options):
    return run(route, body, *replies, llama_server=True, **options)


@pytest.mark.parametrize(
    "reply",
    [
        Reply("It is mild.", "Hm."),
        Reply(calls=[OSLO]),
        Reply("", "Hm.", [OSLO, BERGEN]),
        Reply("I will look.", "Hm.", [OSLO, BERGEN], token_size=1),
    ],
)
def test_a_right_reply_arrives_as_it_was_meant(route, stream, reply):
    body = request_for(route, stream=stream)
    got = served(route, body, reply, split=lambda data: split(data, [7]))
    assert (got.text, got.thinking, got.calls) == (reply.text, reply.thinking, reply.calls)
    assert (got.sent, got.ids, got.usage) == ([body], ["Zq0", "Zq1"][: len(reply.calls)], (100, 20))


@pytest.mark.parametrize("route", [COMPLETIONS, MESSAGES])
def test_a_right_whole_reply_keeps_its_bytes(route):
    body, reply = request_for(route, stream=False), Reply("", "Hm.", [OSLO])
    assert [served(route, body, reply).raw] == llama_wire.render(route, reply, body)[2]


def test_calls_are_recovered_and_repaired(route, stream):
    body = request_for(route, stream=stream)
    got = served(route, body, Reply(f"Sure. {TAGGED}", "Hm."))
    assert (got.text.strip(), got.thinking, got.calls) == ("Sure.", "Hm.", [OSLO])
    assert served(route, body, Reply(calls=[("get_weather", {"arguments": {"city": "Oslo"}})])).calls == [
        OSLO
    ]


@pytest.mark.parametrize(
    "first",
    [
        Reply(calls=[("get_weather", {})]),
        Reply(calls=[("get_weather", '{"city": ')]),
        Reply(error="Failed to parse input at pos 12: <tool_call>"),
    ],
)
def test_a_second_try_stays_on_the_clients_route(route, stream, first):
    second = Reply(call_envelope(OSLO), "Again.", prompt_tokens=150)
    got = served(route, request_for(route, stream=stream), first, second)
    assert (got.calls, got.thinking) == ([OSLO], "Again.")
    assert first.error or got.usage == (100, 20)
    assert ("output_config" if route == MESSAGES else "response_format") in got.sent[1]


@pytest.mark.parametrize("choice", ["required", "get_weather"])
def test_a_forced_call_is_first_left_to_the_server(route, stream, choice):
    body, memory = request_for(route, TWO_TOOLS, stream=stream, choice=choice), ModelMemory()
    for _ in range(3):
        assert served(route, body, "Hello.", call_envelope(OSLO), memory=memory).calls == [OSLO]
    got = served(route, body, Reply(calls=[OSLO]), memory=memory)
    assert (got.sent, got.calls) == ([body], [OSLO])


@pytest.mark.parametrize(
    ("status", "error"),
    [
        (400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
        (400, "Invalid tool_choice type: 'object'. Supported string values: none, auto, required"),
        (500, "tools param requires --jinja flag"),
    ],
)
def test_a_server_that_refuses_tools_gets_a_constrained_turn(route, status, error):
    got = served(route, request_for(route), Reply(status=status, error=error), answer_envelope("Mild."))
    assert (got.text, "tools" in got.sent[1]) == ("Mild.", False)


def test_a_request_is_mended_only_after_a_refusal():
    history = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": None}]
    body = request_for(COMPLETIONS, messages=history, reasoning_effort="minimal")
    assert served(COMPLETIONS, body, "Hello.").sent == [body]
    refusal = Reply(status=400, error="no")
    got = served(COMPLETIONS, body, refusal, refusal)
    assert (got.status, got.error, got.sent[1]["messages"][1]["content"]) == (400, "no", "")


def test_errors_keep_their_words(route, stream):
    body = request_for(route, stream=stream)
    got = served(route, body, Reply(status=400, error="the grammar cannot be parsed"))
    assert (got.status, got.error) == (400, "the grammar cannot be parsed")
    assert served(route, body, Reply("It is", error="out of memory")).error == "out of memory"


def test_a_call_cut_at_the_token_limit_passes_as_it_is(route):
    driver = OfflineDriver(route, request_for(route, max_output_tokens=20), llama_server=True)
    driver.next_turn()
    reply = Reply(calls=[("get_weather", '{"city": "Os')], reason="length")
    driver.tell(Head(200), *map(Data, llama_wire.render(route, reply, {"stream": True})[2]), End())
    assert b'"{\\"city\\": \\"Os"' in b"".join(driver.output)


def test_a_long_prompt_in_the_cache_is_not_taken_for_a_cut_one():
    got = served(MESSAGES, request_for(MESSAGES, stream=False, prompt="word " * 5000), "Hello.")
    assert got.report.notices == []


def test_a_keep_alive_costs_neither_the_usage_nor_the_id(route):
    driver = OfflineDriver(route, request_for(route), llama_server=True)
    driver.next_turn()
    records = llama_wire.render(route, Reply(calls=[OSLO]), {"stream": True})[2]
    driver.tell(Tick(), Head(200), *(event for raw in records for event in (Data(raw), Tick())), End())
    got = read_reply(route, True, 200, b"".join(driver.output), server_is_ollama=False)
    assert (got.calls, got.usage) == ([OSLO], (100, 20))
    assert route != RESPONSES or list(events(got.raw))[-1]["response"]["id"] == "resp_1"


def test_reasoning_keeps_the_form_that_the_server_takes_back(stream):
    got = served(RESPONSES, request_for(RESPONSES, stream=stream), Reply(LEAK, "Hm."))
    response = list(events(got.raw))[-1]["response"] if stream else json.loads(got.raw)
    assert response["output"][0]["content"] == [{"type": "reasoning_text", "text": "Hm."}]


def fragment(index, arguments=None, name=None, call_id=None):
    return {"index": index, "id": call_id, "function": {"name": name, "arguments": arguments}}


OPENING, WHOLE = '{"city": "', '{"city": "Oslo"}'
NAME = "get_weather"
SECOND = [fragment(1, OPENING, NAME, "b"), fragment(1, 'Bergen"}')]


@pytest.mark.parametrize(
    "fragments",
    [
        pytest.param([fragment(0, None, NAME, "a"), fragment(0, WHOLE), *SECOND], id="name first"),
        pytest.param([fragment(0, call_id="a"), fragment(0, WHOLE, NAME), *SECOND], id="id first"),
        pytest.param(
            [fragment(0, "", "get_", "a"), fragment(0, WHOLE, "weather"), *SECOND], id="name in two"
        ),
        pytest.param(
            [fragment(0, OPENING, NAME, "a"), fragment(0, 'Oslo"}', NAME, "a"), *SECOND], id="repeats"
        ),
        pytest.param(
            [fragment(0, OPENING, NAME, "a"), SECOND[0], fragment(0, 'Oslo"}'), SECOND[1]], id="mixed"
        ),
        pytest.param([fragment(1, "", NAME, "a"), fragment(1, WHOLE, call_id=""), *SECOND], id="one index"),
        pytest.param([fragment(0, WHOLE, NAME, "a"), fragment(0, ""), *SECOND], id="whole, then nothing"),
        pytest.param(
            [fragment(1, WHOLE, NAME, "a"), fragment(1, "", NAME, "b"), fragment(1, OPENING), SECOND[1]],
            id="whole, then one index",
        ),
    ],
)
@pytest.mark.parametrize("ending", ["own chunk", "last fragment", "only [DONE]"])
def test_the_ways_to_send_fragments(fragments, ending):
    deltas = [{"content": None, "tool_calls": [each]} for each in fragments]
    last = {
        "own chunk": [chunk(deltas[-1]), chunk({"tool_calls": []}, "tool_calls")],
        "last fragment": [chunk(deltas[-1], "tool_calls")],
        "only [DONE]": [chunk(deltas[-1])],
    }
    records = [*map(chunk, deltas[:-1]), *last[ending], "data: [DONE]\n\n"]
    driver = OfflineDriver(COMPLETIONS, request_for(COMPLETIONS), llama_server=True)
    driver.next_turn()
    driver.tell(Head(200), Data("".join(records).encode()), End())
    sent = [event["choices"][0]["delta"] for event in events(b"".join(driver.output)) if event]
    calls = [call for delta in sent for call in delta.get("tool_calls", [])]
    assert [(call["index"], call["id"]) for call in calls] == [(0, "a"), (1, "b")]
    assert [(c["function"]["name"], json.loads(c["function"]["arguments"])) for c in calls] == [OSLO, BERGEN]
