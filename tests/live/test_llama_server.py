"""llama-server as the upstream: what works directly works through toolfix."""

import json
import re

import pytest

from tests.support.cases import OSLO
from tests.support.client import HTTP, after_a_result, ask, request_for
from tests.support.proxy import mitmdump
from tests.support.real_ollama import llama_server
from tests.support.wire import COMPLETIONS, MESSAGES, RESPONSES

ASKED = {"prompt": "Weather in Oslo?", "temperature": 0}


@pytest.fixture(params=[COMPLETIONS, MESSAGES, RESPONSES])
def route(request):
    return request.param


@pytest.fixture(scope="module")
def llama():
    with llama_server() as url:
        yield url


@pytest.fixture(scope="module")
def proxy(llama):
    with mitmdump(llama) as server:
        yield server
        assert "Traceback" not in server.log


def limit(route, tokens):
    return {"max_output_tokens" if route == RESPONSES else "max_tokens": tokens}


def test_a_round(proxy, route, stream):
    got = ask(proxy.url, route, stream=stream, server_is_ollama=False, **ASKED, **limit(route, 40))
    assert (got.text, got.calls, got.usage[0] > 100) == ("", [OSLO], True)
    history = after_a_result(route, "Snow", "get_weather")
    got = ask(
        proxy.url, route, stream=stream, server_is_ollama=False, temperature=0, **history, **limit(route, 4)
    )
    assert (got.error, bool(got.text)) == (None, True)


def test_a_forced_call(proxy, route):
    got = ask(proxy.url, route, choice="get_weather", server_is_ollama=False, **ASKED, **limit(route, 40))
    assert got.calls == [OSLO]


@pytest.mark.parametrize("route", [COMPLETIONS, RESPONSES])
def test_a_named_tool_that_the_server_ignores_gets_a_second_try(proxy, route):
    options = {"prompt": "Say only OK.", "temperature": 0, **limit(route, 60)}
    got = ask(proxy.url, route, choice="get_weather", server_is_ollama=False, **options)
    assert [name for name, _ in got.calls] == ["get_weather"]


def test_a_call_that_the_server_does_not_parse_is_recovered():
    with llama_server("--skip-chat-parsing") as url, mitmdump(url) as proxy:
        for route in (COMPLETIONS, MESSAGES, RESPONSES):
            got = ask(proxy.url, route, server_is_ollama=False, **ASKED, **limit(route, 40))
            assert (got.text, got.calls) == ("", [OSLO])
        assert proxy.log.count("recovered get_weather from hermes text") == 3


def test_an_overflow_comes_in_the_apis_own_form(proxy, route, stream):
    summary = after_a_result(route, "a " * 5000, "get_weather")
    for tools, fields in ((("get_weather",), {"prompt": "a " * 5000}), ((), summary)):
        got = ask(proxy.url, route, tools, stream=stream, **fields)
        assert re.match(r"prompt is too long: 5\d+ tokens > 4096 maximum", got.error)
        assert route == MESSAGES or b"context_length_exceeded" in got.raw


def test_a_plain_chats_overflow_passes_as_it_is(llama, proxy, route):
    body = json.dumps(request_for(route, (), prompt="a " * 5000))
    direct, through = (HTTP.post(url + route, content=body) for url in (llama, proxy.url))
    assert (through.status_code, through.content) == (400, direct.content)
