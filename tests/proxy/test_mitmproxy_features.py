"""mitmproxy's own features, and other addons, work on a request with tools."""

import json
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
import trustme
from aiohttp import web as aiohttp_web

from tests.support.cases import LEAK, OSLO, TAGGED
from tests.support.client import HTTP, ask, read_reply, request_for
from tests.support.mitmweb import flows
from tests.support.paths import ROOT
from tests.support.proxy import mitmdump, wait_for
from tests.support.scripted_ollama import scripted_ollama
from tests.support.wire import CHAT, Reply, render

OTHER, TOOLFIX = Path(__file__).with_name("other_addon.py"), ROOT / "addon.py"
SLOWLY = Reply(f"Checking Oslo. {LEAK}", token_size=15, pause=0.01)


@pytest.fixture(params=[(OTHER, TOOLFIX), (TOOLFIX, OTHER)], ids=["before toolfix", "after toolfix"])
def with_other(request, proxies):
    return proxies(scripts=request.param)


def test_modify_body_redacts_a_request_and_edits_a_reply(ollama, proxies, stream):
    url = proxies(modify_body="/hunter2/redacted").url
    ollama.script(Reply(f"hunter2. {TAGGED}", token_size=8))
    got = ask(url, CHAT, prompt="My password is hunter2", stream=stream)
    assert (got.text, got.calls) == ("redacted. ", [OSLO])
    HTTP.post(f"{url}/api/generate", json={"prompt": "hunter2"})
    assert [b"redacted" in seen.raw for seen in ollama.seen if seen.path in (CHAT, "/api/generate")] == [
        True
    ] * 2


@pytest.mark.parametrize("chunked", [False, True])
def test_another_addons_edits_reach_ollama(ollama, with_other, chunked):
    ollama.script(LEAK)
    body = json.dumps(request_for(CHAT, prompt="hunter2")).encode()
    HTTP.post(with_other.url + CHAT, content=iter([body]) if chunked else body, headers={"X-Do": "edit"})
    [seen] = ollama.chats
    assert (seen.body["messages"][0]["content"], seen.headers["X-Edited"]) == ("edited", "yes")


@pytest.mark.parametrize(("wish", "city"), [("stream", "Oslo"), ("buffer", "Oslo"), ("shout", "OSLO")])
def test_another_addon_may_choose_how_the_reply_streams(ollama, with_other, stream, wish, city):
    ollama.script(SLOWLY)
    with httpx.Client(headers={"X-Do": wish}, timeout=60) as http:
        got = ask(with_other.url, CHAT, stream=stream, http=http)
    assert (got.text, got.calls) == (f"Checking {city}. ", [("get_weather", {"city": city})])
    if wish == "shout":
        assert wait_for(lambda: "saw the end 1 time" in with_other.log)


@pytest.mark.parametrize("is_tls", [False, True])
def test_upstream_auth(is_tls):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    with (
        scripted_ollama(ssl_context=context if is_tls else None) as ollama,
        mitmdump(scripts=(), proxyauth="ada:secret", ssl_insecure="true") as gate,
        mitmdump(
            gate.url,
            mode="upstream",
            upstream_auth="ada:secret",
            ssl_insecure="true",
            toolfix_hosts="127.0.0.1",
        ) as proxy,
        httpx.Client(proxy=proxy.url, verify=False, timeout=60) as http,
    ):
        ollama.script(LEAK)
        assert ask(ollama.url, CHAT, http=http).calls == [OSLO]
        assert "Proxy-Authorization" not in ollama.chats[0].headers


def address(flow):
    return flow["request"]["host"], flow["request"]["port"], flow["request"]["path"]


def test_an_intercepted_request_is_sent_as_the_user_left_it(ollama, web):
    ollama.script(LEAK)
    web.api.put("/options", json={"intercept": "~q & ~u /api/chat"}).raise_for_status()
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(ask, web.url, CHAT)
        [paused] = wait_for(lambda: [flow for flow in flows(web) if flow["intercepted"]])
        web.api.put("/options", json={"intercept": None}).raise_for_status()
        edit = {"request": {"content": json.dumps(request_for(CHAT, prompt="Edited"))}}
        web.api.put(f"/flows/{paused['id']}", json=edit).raise_for_status()
        asked_early = list(ollama.chats)
        web.api.post(f"/flows/{paused['id']}/resume").raise_for_status()
        assert pending.result().calls == [OSLO]
    assert (address(paused), asked_early) == (("127.0.0.1", ollama.port, CHAT), [])
    assert ollama.chats[0].body["messages"][0]["content"] == "Edited"


def test_a_waiting_flow_shows_its_real_address_and_its_duplicate_replays(ollama, web):
    ollama.script(waiting := Reply(LEAK, stops_at=0), LEAK)
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(ask, web.url, CHAT)
        wait_for(lambda: ollama.generating)
        [flow] = flows(web)
        duplicate = web.api.post(f"/flows/{flow['id']}/duplicate").text
        waiting.resume.set()
        assert (pending.result().calls, address(flow)) == ([OSLO], ("127.0.0.1", ollama.port, CHAT))
    web.api.post(f"/flows/{duplicate}/replay").raise_for_status()
    wait_for(lambda: [flow["marked"] for flow in flows(web)] == ["🔧", "🔧"])


def test_store_streamed_bodies_keeps_all_that_the_client_got(ollama, web):
    ollama.script(SLOWLY)
    web.api.put("/options", json={"store_streamed_bodies": True}).raise_for_status()
    got = ask(web.url, CHAT)
    web.api.put("/options", json={"store_streamed_bodies": False}).raise_for_status()
    stored = web.api.get(f"/flows/{flows(web)[0]['id']}/response/content.data").content
    assert (stored, got.calls) == (got.raw, [OSLO])


def test_latin_1_and_long_headers_pass_both_ways(ollama, proxy):
    async def answer(request):
        await request.read()
        ollama.seen.append(dict(request.raw_headers)[b"X-Name"])
        body = b"".join(render(CHAT, Reply(LEAK), request_for(CHAT))[2])
        head = b"HTTP/1.1 200 OK\r\nX-Name: Zo\xeb\r\nX-Long: %s\r\nContent-Length: %d\r\n\r\n"
        request.transport.write(head % (b"x" * 9000, len(body)) + body)
        request.transport.close()
        return aiohttp_web.Response()

    ollama.other_routes[CHAT] = answer
    reply = HTTP.post(proxy.url + CHAT, json=request_for(CHAT), headers={b"X-Name": b"Ren\xe9"})
    assert read_reply(CHAT, True, reply.status_code, reply.content).calls == [OSLO]
    assert (dict(reply.headers.raw)[b"X-Name"], len(reply.headers["X-Long"])) == (b"Zo\xeb", 9000)
    assert b"Ren\xe9" in ollama.seen


def test_a_killed_flow_hangs_up_on_ollama(ollama, web):
    ollama.script(Reply("", stops_at=0))
    body = json.dumps(request_for(CHAT)).encode()
    with socket.create_connection(("127.0.0.1", web.port)) as client:
        client.sendall(
            b"POST /api/chat HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
        )
        wait_for(lambda: ollama.generating)
        web.api.post("/flows/kill").raise_for_status()
    assert wait_for(lambda: not ollama.generating)


@pytest.mark.parametrize("chunked", [False, True])
def test_another_addon_may_stream_the_request(ollama, with_other, chunked):
    ollama.script(LEAK)
    body = json.dumps(request_for(CHAT, prompt="hunter2")).encode()
    reply = HTTP.post(
        with_other.url + CHAT,
        content=iter([body]) if chunked else body,
        headers={"X-Do": "stream the request"},
    )
    assert read_reply(CHAT, True, reply.status_code, reply.content).calls == [OSLO]
    assert ollama.chats[0].body["messages"][0]["content"] == "edited"
