import json
import os
import shutil
import socket
import ssl
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import trustme

from tests.support.cases import LEAK, OSLO, TAGGED, TWO_TOOLS, call_envelope
from tests.support.client import HTTP, ask, read_reply, request_for
from tests.support.faults import BROKEN, FAULTS
from tests.support.paths import ROOT
from tests.support.proxy import mitmdump, wait_for
from tests.support.scripted_ollama import scripted_ollama
from tests.support.wire import CHAT, COMPLETIONS, MESSAGES, RESPONSES, Reply, render
from toolfix.dialects.framing import RECORD_LIMIT

KEEPALIVES = {
    CHAT: b'"content":""},"done":false',
    COMPLETIONS: b'"content":""},"finish_reason":null',
    MESSAGES: b"event: ping",
    RESPONSES: b"event: response.in_progress",
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_second_try(ollama, proxy, route, stream, fault):
    ollama.script(FAULTS[fault][0], call_envelope(OSLO))
    got = ask(proxy.url, route, stream=stream)
    assert (got.status, got.calls, len(ollama.chats)) == (200, [OSLO], 2)


def test_a_finished_request_is_freed_without_the_collector(ollama, route):
    with mitmdump(ollama.url, scripts=[ROOT / "addon.py", ROOT / "tests/proxy/counts_requests.py"]) as proxy:
        ollama.script(waiting := Reply("Hi", stops_at=0))
        with HTTP.stream("POST", proxy.url + route, json=request_for(route)) as response:
            assert HTTP.get(f"{proxy.url}/alive").json() == 1
            waiting.resume.set()
            response.read()
        for stream in (True, False):
            ollama.script(TAGGED, BROKEN, call_envelope(OSLO), "Hi")
            assert [ask(proxy.url, route, stream=stream).calls for _ in range(2)] == [[OSLO], [OSLO]]
            assert ask(proxy.url, route, (), stream=stream).text == "Hi"
        wait_for(lambda: HTTP.get(f"{proxy.url}/alive").json() == 0, 10)


def test_tool_choice(ollama, proxy, route, stream):
    ollama.script(TAGGED, "No.", call_envelope(OSLO), call_envelope(OSLO), call_envelope(OSLO, OSLO))
    assert ask(proxy.url, route, stream=stream, choice="none").text == TAGGED
    assert ask(proxy.url, route, stream=stream, choice="required").calls == [OSLO]
    assert ask(proxy.url, route, TWO_TOOLS, stream=stream, choice="get_weather").calls == [OSLO]
    assert ask(proxy.url, route, stream=stream, parallel_tool_calls=False).calls == [OSLO]


@pytest.mark.parametrize("model", ["thinker", "parser"])
def test_a_forced_call_where_the_grammar_is_not_applied(ollama, proxy, route, model):
    ollama.script(Reply("I would rather chat.", "Hm."), Reply(thinking="Fine.", calls=[OSLO]))
    assert ask(proxy.url, route, model=model, choice="required").calls == [OSLO]


@pytest.mark.parametrize("second", [Reply("Hal", ends="die"), Reply("Hal", ends="hang"), Reply(stops_at=0)])
def test_a_second_try_that_dies_or_hangs_leaves_the_first_reply(ollama, proxies, stream, second):
    ollama.script(BROKEN, second)
    got = ask(proxies(toolfix_retry_timeout=1).url, COMPLETIONS, stream=stream)
    assert (got.text, got.reason) == (BROKEN, "stop")
    wait_for(lambda: not ollama.generating)


@pytest.mark.parametrize(
    "reply", [Reply(LEAK, stops_at=0), Reply(LEAK, token_size=1, pause=0.03)], ids=["quiet", "held"]
)
def test_keep_alives(ollama, proxies, route, reply):
    reply.resume.clear()
    ollama.script(reply)
    url, received = proxies(toolfix_keepalive=1).url + route, b""
    with HTTP.stream(
        "POST", url, json=request_for(route), headers={"Origin": "http://localhost"}
    ) as response:
        for chunk in response.iter_raw():
            received += chunk
            if KEEPALIVES[route] in received:
                reply.resume.set()
    assert response.headers["Access-Control-Allow-Origin"] == "http://localhost"
    assert received.count(KEEPALIVES[route]) > (route == RESPONSES)
    assert read_reply(route, True, 200, received).calls == [OSLO]


def test_an_error_after_a_keep_alive_goes_into_the_stream(ollama, proxies, route):
    ollama.script(Reply(status=500, error="out of memory", pause=1.5))
    got = ask(proxies(toolfix_keepalive=1).url, route)
    assert (got.status, got.error) == (200, "out of memory")


@pytest.mark.parametrize("text", ["It is mild", f"So {TAGGED[:40]}"])
def test_when_ollama_dies_no_text_is_lost(ollama, proxy, route, text):
    ollama.script(Reply(text, ends="die"), LEAK)
    got = ask(proxy.url, route)
    assert (got.text, ollama.url in got.error) == (text, True)
    assert ask(proxy.url, route).calls == [OSLO]


def test_a_stalled_client_loses_nothing_even_if_ollama_dies(ollama, proxy):
    text = "".join(f"{number:9} " for number in range(2_000_000))
    ollama.script(Reply(text, token_size=20_000, ends="die"))
    with HTTP.stream("POST", proxy.url + CHAT, json=request_for(CHAT)) as response:
        time.sleep(1)
        got = read_reply(CHAT, True, 200, response.read())
    assert (len(got.text), bool(got.error)) == (len(text), True)


def test_ollama_restarts():
    with scripted_ollama() as first:
        port = first.port
    with mitmdump(f"http://127.0.0.1:{port}") as proxy, ThreadPoolExecutor() as pool:
        with scripted_ollama(port) as ollama:
            ollama.script(BROKEN, Reply(stops_at=0))
            pending = pool.submit(ask, proxy.url, CHAT)
            wait_for(lambda: len(ollama.chats) == 2)
        assert pending.result().text == BROKEN
        assert ask(proxy.url, CHAT).status == 502
        with scripted_ollama(port) as ollama:
            ollama.script(LEAK)
            assert ask(proxy.url, CHAT).calls == [OSLO]


@pytest.mark.parametrize("before", [[], [BROKEN]], ids=["first try", "second try"])
def test_nothing_goes_on_after_the_client_has_left(ollama, proxy, stream, before):
    ollama.script(*before, Reply("", stops_at=0), "never asked for")
    body = json.dumps(request_for(CHAT, stream=stream)).encode()
    with socket.create_connection(("127.0.0.1", proxy.port)) as client:
        client.sendall(
            b"POST /api/chat HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
        )
        wait_for(lambda: len(ollama.replies) == 1)
    wait_for(lambda: not ollama.generating)
    assert ask(proxy.url, CHAT).text == "never asked for"


def test_a_torn_record(ollama, proxy):
    records = render(CHAT, Reply(LEAK), request_for(CHAT))[2]
    ollama.script(Reply(records=[*records[:5], records[5][:30]]))
    got = ask(proxy.url, CHAT)
    assert (got.text, bool(got.error)) == (LEAK[:20], True)


def test_an_oversized_or_non_json_record_passes_after_the_held_text(ollama, proxy):
    records = render(CHAT, Reply(LEAK), request_for(CHAT))[2]
    for odd in (b"<html>\n", b"x" * (RECORD_LIMIT + 200_000) + b"\n"):
        ollama.script(Reply(records=[*records[:5], odd, *records[5:]]))
        held, _, rest = HTTP.post(proxy.url + CHAT, json=request_for(CHAT)).content.partition(odd)
        assert (json.loads(held)["message"]["content"], rest) == (LEAK[:20], b"".join(records[5:]))


@pytest.mark.parametrize("stops_at", [0, 5])
def test_a_reload_in_the_middle_of_a_reply(ollama, tmp_path, stops_at):
    script = shutil.copy(ROOT / "addon.py", tmp_path)
    ollama.script(reply := Reply(LEAK, stops_at=stops_at), LEAK)
    with mitmdump(ollama.url, scripts=[script], toolfix_retries=0) as proxy, ThreadPoolExecutor() as pool:
        pending = pool.submit(ask, proxy.url, CHAT)
        wait_for(lambda: ollama.generating)
        os.utime(script, (time.time() + 5, time.time() + 5))
        wait_for(lambda: proxy.log.count("Loading script") == 2)
        reply.resume.set()
        assert pending.result().calls == ask(proxy.url, CHAT).calls == [OSLO]
        assert "Traceback" not in proxy.log


def test_the_relay_follows_mitmproxys_tls_settings(tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(trusted := tmp_path / "ca.pem")
    with scripted_ollama(ssl_context=context) as ollama:
        ollama.respond = lambda seen: Reply(LEAK)
        for options in ({"ssl_insecure": "true"}, {"ssl_verify_upstream_trusted_ca": trusted}):
            with mitmdump(ollama.url, **options) as proxy:
                assert ask(proxy.url, CHAT).calls == [OSLO]
        with mitmdump(ollama.url) as proxy:
            assert "certificate" in ask(proxy.url, CHAT).error


def test_a_prompt_that_did_not_fit_is_logged(ollama, proxy):
    ollama.script(Reply("Hi", prompt_tokens=4096))
    ask(proxy.url, CHAT, prompt="word " * 10_000)
    assert wait_for(lambda: "OLLAMA_CONTEXT_LENGTH" in proxy.log)
