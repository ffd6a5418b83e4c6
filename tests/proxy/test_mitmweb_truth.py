"""What mitmweb shows of a flow is what happened to it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from tests.support.cases import OSLO, TAGGED
from tests.support.client import HTTP, ask, request_for
from tests.support.mitmweb import changed_options, flows, paused_flow, view
from tests.support.proxy import wait_for
from tests.support.wire import CHAT, Reply


def ended_flow(web):
    return wait_for(lambda: [flow for flow in flows(web) if flow["comment"]])[-1]


@pytest.mark.parametrize("tools", [["get_weather"], []], ids=["tools", "no tools"])
def test_a_paused_reply_waits_and_its_edit_arrives(ollama, web, route, stream, tools):
    ollama.script(Reply("Rain", token_size=99))
    with ThreadPoolExecutor() as pool, changed_options(web, intercept="~s"):
        pending = pool.submit(ask, web.url, route, tools, stream=stream)
        path = f"/flows/{paused_flow(web)['id']}"
        edited = web.api.get(f"{path}/response/content.data").content.replace(b"Rain", b"Sunshine")
        web.api.post(f"{path}/response/content.data", content=edited).raise_for_status()
        web.api.post(f"{path}/resume")
        assert pending.result().text == "Sunshine"


@pytest.mark.parametrize("intercept", ["~bs get_weather", '~comment "toolfix repaired"'])
def test_a_filter_on_the_finished_reply_pauses_it_too(ollama, web, intercept):
    ollama.script(TAGGED)
    with ThreadPoolExecutor() as pool, changed_options(web, intercept=intercept):
        pending = pool.submit(ask, web.url, CHAT)
        web.api.post(f"/flows/{paused_flow(web)['id']}/kill")
        assert isinstance(pending.exception(), httpx.RemoteProtocolError)


def test_a_reply_that_no_filter_wants_streams_on_and_never_shows_as_paused(ollama, web):
    ollama.script(reply := Reply("It will rain.", stops_at=2))
    with changed_options(web, intercept="~u /elsewhere"):
        with HTTP.stream("POST", web.url + CHAT, json=request_for(CHAT)) as got:
            lines = got.iter_lines()
            assert "It" in next(lines)
            web.api.put("/options", json={"intercept": "~s"})
            reply.resume.set()
            assert '"done":true' in [*lines][-1]
        assert not flows(web)[0]["intercepted"]


@pytest.mark.parametrize("path", [CHAT, "/api/generate"])
def test_abort_closes_a_paused_request_before_ollama_gets_it(ollama, web, path):
    with ThreadPoolExecutor() as pool, changed_options(web, intercept="~q"):
        pending = pool.submit(HTTP.post, web.url + path, json=request_for(CHAT))
        web.api.post(f"/flows/{paused_flow(web)['id']}/kill")
        assert isinstance(pending.exception(), httpx.RemoteProtocolError)
    assert not ollama.seen


def test_ollama_dying_is_a_failure_and_the_client_leaving_is_not(ollama, web, route):
    ollama.script(Reply("It is", ends="die"), Reply("It is", ends="hang"))
    with suppress(httpx.RemoteProtocolError):
        HTTP.post(web.url + route, json=request_for(route, ()))
    assert ended_flow(web)["comment"].startswith("toolfix failed: the server stopped")
    web.api.post("/clear")
    with HTTP.stream("POST", web.url + route, json=request_for(route, ())):
        pass
    assert ended_flow(web)["comment"].startswith("toolfix warned")


def test_the_view_names_who_refused(ollama, web):
    with changed_options(web, toolfix_body_limit="1.5k"):
        assert "(1536 bytes)" in ask(web.url, CHAT, prompt="x" * 2000).error
    shown = view(web, ended_flow(web))
    assert ("toolfix_body_limit" in shown, "answered" in shown) == (True, False)
    for tools in (["get_weather"], []):
        web.api.post("/clear")
        ask(web.url, CHAT, tools, model="missing")
        shown = view(web, ended_flow(web))
        assert ("answered 404" in shown, "did not come to its end" in shown) == (True, False)


@pytest.mark.parametrize(
    ("old", "new", "left"),
    [
        ("hermes text", "hermes text, says Ada", ", says Ada"),
        ("repaired: ", "repaired: (see ticket) ", "(see ticket)"),
        ("recovered get_weather from hermes text", "my note", "my note"),
    ],
)
def test_a_replay_leaves_only_the_users_part_of_an_edited_comment(ollama, web, old, new, left):
    ollama.script(TAGGED, Reply(calls=[OSLO]))
    ask(web.url, CHAT)
    flow = ended_flow(web)
    web.api.put(f"/flows/{flow['id']}", json={"comment": flow["comment"].replace(old, new)})
    web.api.post(f"/flows/{flow['id']}/replay").raise_for_status()
    wait_for(lambda: len(ollama.chats) == 2 and (flows(web)[0].get("response") or {}).get("timestamp_end"))
    assert (flows(web)[0]["comment"], flows(web)[0]["marked"]) == (left, "")


@pytest.mark.parametrize("change", [{"toolfix_body_limit": "1"}, {"toolfix_model": ["tagged hold_limit=5"]}])
def test_a_half_typed_size_is_refused_and_the_log_says_why(ollama, web, change):
    assert web.api.put("/options", json=change).status_code == 400
    assert "give" in web.api.get("/events").text
    ollama.script(TAGGED)
    assert ask(web.url, CHAT).calls == [OSLO]


@pytest.mark.parametrize(("header", "value"), [("Host", "toolfix:11435"), ("Origin", "http://app.example")])
def test_a_refusal_of_toolfixs_own_routes_names_its_cause(web, header, value):
    refused = HTTP.get(f"{web.url}/toolfix/health", headers={header: value})
    assert (refused.status_code, f"{header} '{value}'" in refused.json()["error"]) == (403, True)
    assert HTTP.get(f"{web.url}/toolfix/health", headers={"Host": "toolfix.internal"}).status_code == 200
