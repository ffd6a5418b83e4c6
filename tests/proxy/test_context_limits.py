"""Prompts that do not fit, loads that fail and servers that change, through the real proxy."""

import asyncio
import json
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.support.client import HTTP, after_a_result, ask, events, read_reply, request_for
from tests.support.faults import BROKEN
from tests.support.proxy import mitmdump, wait_for
from tests.support.scripted_ollama import scripted_ollama
from tests.support.sized_ollama import TOO_LONG, SizedModel
from tests.support.wire import CHAT, COMPLETIONS, MESSAGES, RESPONSES, Reply
from toolfix.request.context.search import NO_SEARCH

V1 = pytest.mark.parametrize("route", [COMPLETIONS, MESSAGES, RESPONSES])
SEARCHES = {
    MESSAGES: {"type": "web_search_20250305", "name": "web_search"},
    RESPONSES: {"type": "web_search"},
}
SEARCHING = pytest.mark.parametrize("route", SEARCHES)
RESOURCES = "model runner has unexpectedly stopped, this may be due to resource limitations"
CRASHES = {
    "EOF": Reply(status=500, error="an error was encountered while running the model: unexpected EOF"),
    "resources": Reply(status=500, error=RESOURCES),
    "in the stream": Reply(error=RESOURCES),
    "dropped": Reply(records=[b""], ends="die"),
}


class Session(SizedModel):
    def __init__(self, ollama, proxy, route, stream=True, **options):
        super().__init__(ollama, f"sized-{uuid.uuid4().hex}", **options)
        self.url, self.route, self.stream = proxy.url, route, stream

    def ask(self, tokens, tools=("get_weather",), search=False, **fields):
        if search:
            fields["tools"] = [*request_for(self.route, tools).get("tools", []), SEARCHES[self.route]]
        body = request_for(self.route, tools, stream=self.stream, model=self.name, prompt="abc " * tokens)
        self.got = ask_with(self.url, self.route, body | fields)
        return self.take()

    def assert_refused(self, *words):
        got, in_stream = self.got, self.stream and self.route == RESPONSES
        assert (got.status, got.text) == (200 if in_stream else 400, "")
        assert got.error.startswith("prompt is too long")
        assert [word for word in words if word not in got.error] == []
        error = (list(events(got.raw))[-1]["response"] if in_stream else json.loads(got.raw))["error"]
        assert error["type"] == "invalid_request_error"
        assert self.route == MESSAGES or error["code"] == "context_length_exceeded"


def ask_with(url, route, body):
    reply = HTTP.post(url + route, json=body)
    return read_reply(route, body["stream"], reply.status_code, reply.content)


@pytest.fixture
def session(ollama, proxy, route, stream):
    return lambda **options: Session(ollama, proxy, route, stream, **options)


@V1
@pytest.mark.parametrize(
    ("options", "tokens", "words"),
    [
        ({}, 70_000, ("65536 tokens", "raise toolfix_context")),
        ({"largest": 8192}, 9000, ("8192 tokens", "maximum")),
        ({"modelfile": 2048}, 2100, ("2048 tokens", "Modelfile")),
        ({"default": 131072, "largest": 262144}, 140_000, ("131072 tokens", "raise toolfix_context")),
    ],
)
def test_a_prompt_that_cannot_fit_is_refused(session, options, tokens, words):
    model = session(**options)
    assert {outcome for _, outcome in model.ask(tokens)} == {"refused"}
    model.assert_refused(*words)
    assert (model.ask(1500)[-1][1], model.got.text) == ("read", "Hi")


@V1
def test_an_estimate_refuses_nothing(session):
    model = session(modelfile=8192)
    assert (model.ask(0, **after_a_result(model.route, "1234" * 7000)), model.got.text) == (
        [(None, "read")],
        "Hi",
    )


@V1
def test_a_summary_is_not_made_from_a_cut_prompt(session):
    model = session(largest=16384)
    assert model.ask(0, (), **after_a_result(model.route, "abc " * 20_000))[-1] == (16384, "refused")
    model.assert_refused()
    assert model.ask(20_000, ()) == [(None, "cut")]  # a plain chat
    assert model.ask(0, (), **after_a_result(model.route, "abc " * 7000))[-1] == (16384, "read")


@pytest.mark.parametrize(("route", "fields"), [(CHAT, {}), (RESPONSES, {"truncation": "auto"})])
def test_a_client_that_expects_the_cut_gets_it(session, fields):
    model = session(largest=8192)
    assert (model.ask(9000, **fields)[-1], model.got.text) == ((8192, "cut"), "Hi")
    assert session(modelfile=2048).ask(9000, **fields) == [(None, "cut")]


def test_zero_keeps_the_cut(ollama, proxies, route):
    assert Session(ollama, proxies(toolfix_context=0), route).ask(9000) == [(None, "cut")]


def test_when_only_the_second_try_is_too_long_the_first_reply_stands(session):
    model = session(largest=4096)
    model.answer = lambda body: Reply("So. " * 300 + BROKEN)
    assert model.ask(3800) == [(None, "read"), (None, "refused")]
    assert (model.got.error, model.got.text) == (None, "So. " * 300 + BROKEN)


@pytest.mark.parametrize("crash", CRASHES)
def test_a_crash_at_a_new_size_takes_the_raise_back(session, crash):
    model = session()
    model.failures[16384] = CRASHES[crash]
    last = [(None, "refused"), *[(None, "cut")] * (model.route == CHAT)]
    assert model.ask(7000) == [(None, "refused"), (16384, "failed"), *last]
    assert model.ask(7000) == last
    if model.route != CHAT:
        model.assert_refused("4096 tokens", "free some memory")
    assert (model.ask(3000), model.got.text) == ([(None, "read")], "Hi")


def test_a_turn_that_fits_survives_a_raise_for_its_reply(session):
    model = session()
    model.failures[8192] = CRASHES["EOF"]
    model.ask(3000)
    assert (model.ask(3100), model.got.text) == ([(8192, "failed"), (None, "read")], "Hi")


@pytest.mark.parametrize(
    "error",
    [Reply(status=500, error="error parsing tool call: out of memory"), Reply(status=503, error="busy")],
)
def test_a_parsers_error_or_a_refusal_takes_nothing_back(session, error):
    model = session()
    model.failures[16384] = error
    assert model.ask(7000)[-1] == (16384, "failed")
    model.failures.clear()
    assert model.ask(7000)[-1] == (16384, "read")


def test_a_crash_at_a_size_that_has_worked_takes_nothing_back(session):
    model = session()
    model.ask(7000)
    model.failures[16384] = CRASHES["resources"]
    assert (model.ask(7000), model.got.error) == ([(16384, "failed")], RESOURCES)
    model.failures.clear()
    assert model.ask(7000)[-1] == (16384, "read")


def test_a_load_that_hangs_holds_up_no_request_that_does_not_need_it(session):
    model = session()
    hanging = model.failures[16384] = Reply("Hi", stops_at=0)
    with ThreadPoolExecutor() as pool:
        pool.submit(ask, model.url, model.route, model=model.name, prompt="abc " * 7000)
        try:
            wait_for(lambda: len(model.turns) == 2)
            model.take()
            assert model.ask(10) + model.ask(10, ()) == [(None, "read")] * 2
        finally:
            hanging.resume.set()


def test_a_raise_under_way_is_not_taken_for_a_restart(session):
    model = session()
    model.ask(7000)
    model.failures[32768] = Reply(status=503, error="busy")
    model.ask(20_000)
    model.loaded = 32768
    assert model.ask(10) == [(16384, "read")]


def test_a_restart_with_a_larger_size_ends_the_raise(session):
    model = session()
    model.ask(7000)
    model.restart(131072)
    assert model.ask(7000) + model.ask(100_000) + model.ask(10, ()) == [(None, "read")] * 3


def test_a_restart_with_a_smaller_size_cuts_nothing(session):
    model = session(default=131072)
    model.ask(7000)
    model.restart(4096)
    assert model.ask(7000) == [(None, "refused"), (16384, "read")]


def test_without_ps_the_context_is_raised_but_never_lowered(session):
    model = session(has_ps=False)
    assert model.ask(7000) + model.ask(10) == [(None, "refused"), (16384, "read"), (16384, "read")]
    model.restart(131072)
    assert model.ask(100_000) == [(16384, "refused"), (None, "read")]
    assert {size for size, _ in model.ask(140_000)} == {None}
    model = session(default=131072, has_ps=False)
    assert {size for size, _ in model.ask(140_000) + model.ask(10)} == {None}


def test_a_hanging_ps_is_asked_once():
    asked = []

    async def hang(request):
        asked.append(request)
        await asyncio.Event().wait()

    with scripted_ollama() as ollama, mitmdump(ollama.url) as proxy:
        model = Session(ollama, proxy, CHAT)
        ollama.other_routes["/api/ps"] = hang
        assert [model.ask(tokens)[-1][1] for tokens in (10, 3000, 7000, 7000)] == ["read"] * 4
    assert len(asked) == 1


@SEARCHING
@pytest.mark.parametrize("tools", [("get_weather",), ()])
def test_the_search_stays_wherever_the_prompt_fits(session, ollama, tools):
    model = session(default=8192)
    for tokens, turns in ((7000, 2), (7100, 1), (100, 1)):
        assert model.ask(tokens, tools, search=True) == [(None, "read")] * turns
        last = ollama.chats[-1]
        assert (last.path, last.body["tools"][-1]) == (model.route, SEARCHES[model.route])
        assert model.got.text == "Hi"
    assert ollama.chats[0].body["options"]["num_predict"] == 1


@SEARCHING
def test_the_whole_prompt_comes_before_the_search(session, ollama):
    model = session()
    assert model.ask(7000, search=True) == [(None, "refused"), (16384, "read")]
    assert model.ask(7100, search=True) == [(16384, "read")]
    sent = ollama.chats[-1].body
    assert (sent["messages"][0]["content"], len(sent["tools"])) == (NO_SEARCH, 1)
    assert (model.ask(10, search=True), ollama.chats[-1].path) == ([(None, "read")], model.route)
    model.ask(70_000, search=True)
    model.assert_refused()


@V1
def test_after_a_keep_alive_the_refusal_is_in_the_stream(ollama, proxies, route):
    model = Session(ollama, proxies(toolfix_keepalive=1), route, modelfile=2048)
    model.failures[2048] = late = replace(TOO_LONG, stops_at=0, resume=threading.Event())
    body = request_for(route, model=model.name, prompt="abc " * 3000)
    with HTTP.stream("POST", model.url + route, json=body) as reply:
        late.resume.set()
        last = list(events(reply.read()))[-1]
    assert (reply.status_code, last["error"]["type"]) == (200, "invalid_request_error")
    assert "prompt is too long" in last["error"]["message"]
