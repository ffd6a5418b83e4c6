import json
import socket
from itertools import cycle, product

import httpx
import pytest

from tests.support.cases import CASES, LEAK, OSLO, TWO_TOOLS, answer_envelope, assert_outcome, call_envelope
from tests.support.client import HTTP, ask, read_reply, request_for
from tests.support.proxy import mitmdump, wait_for
from tests.support.wire import CHAT, COMPLETIONS, MESSAGES, RESPONSES, ROUTES, Reply, render

# Every case runs without sockets elsewhere. Here each family has one case for each way to end.
SAMPLE = {(case["family"], bool(case["calls"]), case["done_reason"]): case for case in CASES}.values()
WAYS = cycle(product(ROUTES, (True, False)))


@pytest.mark.parametrize(
    ("case", "route", "stream"), [pytest.param(case, *next(WAYS), id=case["id"]) for case in SAMPLE]
)
def test_case(ollama, proxies, route, stream, case):
    if route == RESPONSES and case["id"] == "repair-missing-brace-tagged":
        case = case | {"calls": [], "content": case["text"]}  # this route cannot tell a stop from a cut
    ollama.script(Reply(case["text"], reason=case["done_reason"]))
    proxy = proxies(toolfix_retries=0)
    got = ask(proxy.url, route, case["tools"], stream=stream)
    assert_outcome(case, got.text, got.calls)
    with_calls = "tool_calls" if case["calls"] and route != CHAT else "stop"
    reason = "length" if case["done_reason"] == "length" else with_calls
    assert (got.reason, got.usage) == ("completed" if route == RESPONSES else reason, (100, 20))


@pytest.mark.parametrize("wrap", [str, answer_envelope], ids=["plain", "constrained"])
def test_prose_arrives_while_it_is_written(ollama, proxies, route, wrap):
    proxy = proxies(toolfix_format="always")
    reply = Reply(wrap("It is mild " + "and dry " * 20), token_size=16, stops_at=9)
    ollama.script(reply)
    body = request_for(route, TWO_TOOLS if wrap is answer_envelope else ["get_weather"])
    with HTTP.stream("POST", proxy.url + route, json=body) as response:
        assert any("dry" in line for line in response.iter_lines())
        assert not reply.resume.is_set()


def test_by_default_a_request_goes_as_it_came(ollama, proxy, route, stream):
    ollama.script(LEAK)
    reply = HTTP.post(proxy.url + route, json=request_for(route, TWO_TOOLS, stream=stream))
    assert read_reply(route, stream, reply.status_code, reply.content).calls == [OSLO]
    assert [(seen.path, seen.raw) for seen in ollama.chats] == [(route, reply.request.content)]


def test_under_always_several_tools_get_a_constrained_turn(ollama, proxies, route, stream):
    proxy = proxies(toolfix_format="always")
    ollama.script(call_envelope(OSLO))
    got = ask(proxy.url, route, TWO_TOOLS, stream=stream)
    assert (got.calls, got.text) == ([OSLO], "")
    [seen] = ollama.chats
    assert seen.path == (CHAT if route == MESSAGES else route)
    assert "tools" not in seen.body
    assert b'"const":"lookup_account"' in seen.raw


@pytest.mark.parametrize("model", ["thinker", "parser"])
def test_a_model_that_ignores_the_constraint_is_left_alone(ollama, proxies, route, model):
    proxy = proxies(toolfix_format="always")
    ollama.script(LEAK)
    assert ask(proxy.url, route, TWO_TOOLS, model=model).calls == [OSLO]
    assert ollama.chats[0].body == request_for(route, TWO_TOOLS, model=model)


def test_a_reply_without_tools_is_not_touched(ollama, proxy, route, stream):
    ollama.script(reply := Reply(LEAK))
    body = request_for(route, (), stream=stream)
    assert HTTP.post(proxy.url + route, json=body).content == b"".join(render(route, reply, body)[2])
    assert [seen.path for seen in ollama.seen] == [route]


def test_regular_mode_touches_only_ollama(ollama):
    for hosts, calls in ((f"127.0.0.1:{ollama.port}", [OSLO]), ("ollama.example", [])):
        ollama.script(LEAK)
        with mitmdump(toolfix_hosts=hosts) as proxy, httpx.Client(proxy=proxy.url) as http:
            assert ask(ollama.url, COMPLETIONS, http=http).calls == calls


def test_each_repair_logs_one_line_without_content(ollama, proxy):
    name = "odd\x1b[2J\nname"
    ollama.models[name] = ollama.models["tagged"]
    ollama.script(LEAK.replace("Oslo", "Secretville"))
    ask(proxy.url, CHAT, model=name)
    line = "toolfix: odd\\x1b[2J\\nname /api/chat: recovered get_weather from json text\n"
    assert wait_for(lambda: proxy.log.count(line)) == 1
    assert "Secretville" not in proxy.log


def test_a_client_on_tls(ollama, proxy):
    ollama.script(Reply(f"Checking now. {LEAK}", pause=0.005))
    with httpx.Client(verify=False) as http:
        got = ask(proxy.url.replace("http:", "https:"), CHAT, http=http)
    assert (got.text, got.calls) == ("Checking now. ", [OSLO])


def test_a_client_on_http_1_0(ollama, proxy):
    ollama.script(Reply(f"Checking now. {LEAK}", pause=0.005))
    body = json.dumps(request_for(CHAT)).encode()
    with socket.create_connection(("127.0.0.1", proxy.port), timeout=30) as client:
        client.sendall(b"POST /api/chat HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        received = client.makefile("rb").read()
    assert read_reply(CHAT, True, 200, received.partition(b"\r\n\r\n")[2]).calls == [OSLO]
