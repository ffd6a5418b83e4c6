import asyncio
import json
import socket

import httpx
import psutil
import pytest
import zstandard
from aiohttp import web

from tests.support.cases import LEAK, OSLO, TWO_TOOLS, answer_envelope, call_envelope
from tests.support.client import HTTP, ask, read_reply, request_for
from tests.support.forked import run_to_the_end
from tests.support.paths import ROOT
from tests.support.proxy import BIN, free_port, mitmdump, wait_for
from tests.support.wire import CHAT, COMPLETIONS, MESSAGES, RESPONSES, Reply


@pytest.mark.parametrize("tools", [(), ["get_weather"], TWO_TOOLS])
def test_nothing_of_toolfixs_own_reaches_ollama(ollama, proxy, tools):
    ollama.script("Hi")
    headers = {"Authorization": "Bearer k", "Origin": "http://localhost:3000", "X-Trace": "7"}
    reply = HTTP.post(
        f"{proxy.url}{CHAT}?a=%20", json=request_for(CHAT, tools, __header_schema={}), headers=headers
    )
    [seen] = ollama.chats
    assert b"__header_schema" not in seen.raw
    assert (seen.query, seen.headers["Host"]) == ("a= ", f"127.0.0.1:{proxy.port}")
    assert all(seen.headers[name] == value for name, value in headers.items())
    assert {name.lower() for name in seen.headers} <= {*reply.request.headers}
    assert reply.headers["Access-Control-Allow-Origin"] == headers["Origin"]


@pytest.mark.parametrize(
    "body", [b"", b"{nope", b"[1]", b"\xff\xfe", b'{"tools": [NaN]', b'{"a":' * 900 + b"["]
)
def test_an_unreadable_body_gets_ollamas_own_error(ollama, proxy, route, body):
    reply = HTTP.post(proxy.url + route, content=body)
    assert read_reply(route, True, reply.status_code, reply.content).error == "Ollama cannot read this"
    assert ollama.chats[0].raw == body


def test_a_chunked_body_without_a_content_type(ollama, proxy, route):
    ollama.script(LEAK, LEAK)
    for tools, calls in ((["get_weather"], [OSLO]), ((), [])):
        reply = HTTP.post(proxy.url + route, content=iter([json.dumps(request_for(route, tools)).encode()]))
        assert read_reply(route, True, reply.status_code, reply.content).calls == calls


def test_a_zstd_body(ollama, proxy):
    ollama.script(call_envelope(OSLO))
    packed = zstandard.compress(json.dumps(request_for(RESPONSES, TWO_TOOLS)).encode())
    reply = HTTP.post(proxy.url + RESPONSES, content=packed, headers={"Content-Encoding": "zstd"})
    assert read_reply(RESPONSES, True, reply.status_code, reply.content).calls == [OSLO]


@pytest.mark.parametrize("form", ["plain", "chunked", "zstd"])
def test_a_body_over_the_limit_is_refused(ollama, proxies, route, form):
    url = proxies(toolfix_body_limit="100k").url
    body = json.dumps(request_for(route, prompt="x" * 3_000_000)).encode()
    content = {"plain": body, "chunked": iter([body]), "zstd": zstandard.compress(body)}[form]
    reply = HTTP.post(
        url + route, content=content, headers={"Content-Encoding": "zstd"} if form == "zstd" else {}
    )
    got = read_reply(route, True, reply.status_code, reply.content)
    assert (got.status, "toolfix_body_limit" in got.error, ollama.seen) == (413, True, [])
    ollama.script(LEAK)
    assert ask(url, route).calls == [OSLO]


def test_the_refusal_does_not_wait_for_the_body(proxy):
    with socket.create_connection(("127.0.0.1", proxy.port), timeout=30) as connection:
        connection.sendall(
            b"POST /api/chat HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000000\r\n\r\n{"
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_choice_of_an_unknown_tool_is_refused(ollama, proxy, route):
    got = ask(proxy.url, route, choice="launch")
    assert (got.status, "'launch'" in got.error, ollama.seen) == (400, True, [])


def test_a_blob_streams_through_in_flat_memory(ollama, proxy):
    async def count(request):
        return web.json_response(sum([len(chunk) async for chunk in request.content.iter_any()]))

    ollama.other_routes["/api/blobs/sha256-1"] = count
    process, sizes = psutil.Process(proxy.process.pid), []

    def blob():
        for _ in range(400):
            sizes.append(process.memory_info().rss)
            yield bytes(1 << 20)

    assert HTTP.post(f"{proxy.url}/api/blobs/sha256-1", content=blob()).json() == 400 << 20
    assert max(sizes) - sizes[0] < 100 << 20


@pytest.mark.parametrize("path", ["/api/pull", "/api/generate"])
def test_progress_arrives_as_it_is_made(ollama, proxy, path):
    async def never_ends(request):
        response = web.StreamResponse()
        await response.prepare(request)
        await response.write(b'{"completed": 1}\n')
        await asyncio.Event().wait()

    ollama.other_routes[path] = never_ends
    with HTTP.stream("POST", proxy.url + path, json={}) as reply:
        assert next(reply.iter_lines()) == '{"completed": 1}'


def test_ollamas_host_and_origin_checks_hold(ollama, proxy):
    for headers in ({"Host": "evil.example"}, {"Origin": "http://evil.example"}):
        assert HTTP.post(proxy.url + CHAT, json=request_for(CHAT), headers=headers).status_code == 403
        for path in ("/api/tags", "/toolfix/metrics", "/toolfix/health"):
            assert HTTP.get(proxy.url + path, headers=headers).status_code == 403
    preflight = HTTP.options(proxy.url + CHAT, headers={"Origin": "http://localhost"})
    assert (preflight.status_code, preflight.headers["Access-Control-Allow-Origin"]) == (
        204,
        "http://localhost",
    )


def test_the_host_check_holds_under_another_name_for_loopback(ollama):
    with mitmdump(ollama.url.replace("127.0.0.1", "127.1")) as proxy:
        assert HTTP.get(f"{proxy.url}/api/tags", headers={"Host": "evil.example"}).status_code == 403


@pytest.mark.parametrize(
    ("origin", "is_shown"), [("http://localhost:3000", True), ("http://evil.example", False)]
)
def test_only_a_local_page_can_read_toolfixs_own_error(proxy, origin, is_shown):
    reply = HTTP.post(proxy.url + CHAT, json=request_for(CHAT, choice="launch"), headers={"Origin": origin})
    assert (reply.status_code, reply.headers.get("Access-Control-Allow-Origin") == origin) == (400, is_shown)


def test_a_header_may_come_twice(ollama, proxy):
    ollama.script(call_envelope(OSLO))
    reply = HTTP.post(
        proxy.url + CHAT, json=request_for(CHAT), headers=[("User-Agent", "a"), ("User-Agent", "b")]
    )
    assert read_reply(CHAT, True, reply.status_code, reply.content).calls == [OSLO]


def test_a_model_without_tool_support_makes_a_round(ollama, proxy, route, stream):
    ollama.script(call_envelope(OSLO), answer_envelope("Cold."))
    assert ask(ollama.url, route, model="plain").status == 400
    assert ask(proxy.url, route, model="plain", stream=stream).calls == [OSLO]
    assert ask(proxy.url, route, model="plain", stream=stream).text == "Cold."


def test_tools_are_advertised_unless_the_format_is_off(ollama, proxies):
    for options, added in (({}, ["tools"]), ({"toolfix_format": "off"}, [])):
        url = proxies(**options).url
        assert HTTP.post(f"{url}/api/show", json={"name": "plain"}).json()["capabilities"] == [
            "completion",
            *added,
        ]
        listed = {
            model["name"]: model["capabilities"] for model in HTTP.get(f"{url}/api/tags").json()["models"]
        }
        assert (listed["plain"], listed["embedder"]) == (["completion", *added], ["embedding"])


def test_the_look_up_is_cached_until_a_model_changes(ollama, proxy):
    def shows():
        assert ask(proxy.url, CHAT, model="changing").calls == [OSLO]
        return sum(seen.path == "/api/show" for seen in ollama.seen)

    ollama.respond = lambda seen: Reply(LEAK)
    ollama.models["changing"] = ollama.models["tagged"]
    assert (shows(), shows()) == (1, 1)
    HTTP.post(f"{proxy.url}/api/create", json={})
    assert shows() == 2
    ollama.models["changing"] = ollama.models["plain"]  # behind toolfix's back
    assert (shows(), shows()) == (2, 3)


def test_without_an_answer_from_show_the_request_is_left_alone(ollama, proxy):
    async def fails(request):
        return web.Response(status=500)

    ollama.other_routes["/api/show"] = fails
    ollama.models["undescribed"] = ollama.models["tagged"]
    ollama.script(LEAK)
    assert ask(proxy.url, COMPLETIONS, TWO_TOOLS, model="undescribed").calls == [OSLO]
    assert "tools" in ollama.chats[0].body


def test_a_stopped_ollama_is_named_in_each_routes_error_form():
    upstream = f"http://127.0.0.1:{free_port()}"
    with mitmdump(upstream) as proxy:
        for route in (CHAT, COMPLETIONS, MESSAGES, RESPONSES):
            for tools in ((), TWO_TOOLS):
                got = ask(proxy.url, route, tools)
                assert (got.status, upstream in got.error) == (502, True)
        assert upstream in HTTP.get(f"{proxy.url}/api/tags").json()["error"]
        assert HTTP.get(f"{proxy.url}/toolfix/health").json()["status"] == "ok"


def test_the_relay_is_on_loopback_and_serves_no_stranger(ollama, proxy):
    ollama.script("Hi")
    ask(proxy.url, CHAT)
    listening = [c.laddr for c in psutil.Process(proxy.process.pid).net_connections() if c.status == "LISTEN"]
    [relay] = [address for address in listening if address.port != proxy.port]
    assert relay.ip == "127.0.0.1"
    assert HTTP.post(f"http://127.0.0.1:{relay.port}{CHAT}", json=request_for(CHAT)).status_code == 404


def test_a_users_own_idle_limit_is_kept(ollama):
    ollama.script(Reply("Hi", stops_at=0))
    with mitmdump(ollama.url, tcp_timeout=1) as proxy, pytest.raises(httpx.RemoteProtocolError):
        ask(proxy.url, CHAT, ())
    wait_for(lambda: not ollama.generating)


@pytest.mark.parametrize(
    "setting",
    [
        "toolfix_format=yes",
        "toolfix_retries=x",
        "toolfix_hold_limit=lots",
        "toolfix_hosts=a:b",
        "toolfix_typo=1",
    ],
)
def test_a_bad_option_stops_the_start_and_is_named(setting, tmp_path):
    command = [BIN / "mitmdump", "-s", ROOT / "addon.py", "--mode", f"regular@127.0.0.1:{free_port()}"]
    code, printed = run_to_the_end([*command, "--set", f"confdir={tmp_path}", "--set", setting])
    assert (code, setting.split("=")[0] in printed) == (1, True)
