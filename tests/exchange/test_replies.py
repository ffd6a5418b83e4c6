import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.cases import CASES, LEAK, OSLO, TAGGED, TWO_TOOLS
from tests.support.client import read_reply, request_for
from tests.support.offline import OfflineDriver, records, run, through
from tests.support.scanning import SIZES, split
from tests.support.wire import CHAT, MESSAGES, Reply
from toolfix.arguments.toolset import Toolset
from toolfix.core.model import Model
from toolfix.dialects import framing
from toolfix.exchange.events import Data, End, Head, Stop
from toolfix.literals.cursor import Cursor
from toolfix.request import steps

ALWAYS = {"model": Model(obeys_format=True), "format": "always"}


@settings(max_examples=25)
@given(case=st.sampled_from(CASES), sizes=SIZES, token_size=st.integers(1, 30))
def test_any_split_of_the_bytes_gives_the_same_reply(route, stream, case, sizes, token_size):
    body = request_for(route, case["tools"] or ["bash"], stream=stream)
    reply = Reply(case["text"], "明日 ☀️", reason=case["done_reason"], token_size=token_size)
    whole = run(
        route, body, Reply(case["text"], "明日 ☀️", reason=case["done_reason"], token_size=9999), retries=0
    )
    pieces = run(route, body, reply, split=lambda data: split(data, sizes), retries=0)
    assert (pieces.text, pieces.thinking, pieces.calls) == (whole.text, "明日 ☀️", whole.calls)


@settings(max_examples=25)
@given(text=st.text(st.characters(codec="utf-8") | st.sampled_from('{["<`\n\x85\u2028')), sizes=SIZES)
def test_without_a_call_text_out_is_text_in(route, stream, text, sizes):
    body = request_for(route, stream=stream)
    assert run(route, body, Reply(text), split=lambda data: split(data, sizes), retries=0).text == text


def test_native_calls_are_mended(route, stream):
    reply = Reply(calls=[("functions.Get-Weather", {"city": "Oslo", "days": "3"})])
    got = run(route, request_for(route, stream=stream), reply)
    assert (got.calls, got.ids) == ([("get_weather", {"city": "Oslo", "days": 3})], ["call_native00"])


def test_beside_a_native_call_a_leak_is_text(route):
    got = run(route, request_for(route), Reply(TAGGED, calls=[OSLO]))
    assert (got.text, got.ids) == (TAGGED, ["call_native00"])


def test_calls_to_tools_that_are_not_functions_pass(route):
    body = request_for(route, TWO_TOOLS)
    body["tools"].append({"type": "web_search"})
    got = run(route, body, Reply(calls=[("web_search", {"query": "x"})]), **ALWAYS)
    assert (got.calls, got.sent) == ([("web_search", {"query": "x"})], [body])


@pytest.mark.parametrize("ends", ["die", "close"])
@pytest.mark.parametrize("held", [TAGGED[:40], TAGGED])
def test_a_reply_that_breaks_off_releases_its_text_and_ends_in_an_error(route, ends, held):
    got = run(route, request_for(route), Reply(f"So {held}", ends=ends), retries=0)
    assert (got.text, got.calls, bool(got.error)) == (f"So {held}", [], True)


def test_a_whole_reply_that_never_finished_is_an_error_with_its_text():
    got = run(CHAT, request_for(CHAT, stream=False), Reply("la la", ends="close"))
    assert (got.status, got.text) == (502, "la la")


def test_a_torn_last_record_is_an_error(route):
    sent = records(route, Reply("It is mild.", token_size=20))
    upto = next(index for index, record in enumerate(sent) if b"mild" in record) + 1
    got = run(route, request_for(route), Reply(records=[*sent[:upto], sent[upto][:20]]))
    assert (got.text, got.error) == ("It is mild.", "Ollama stopped before the end of its reply")


def test_after_a_record_that_is_not_json_no_call_is_trusted():
    sent = records(CHAT, Reply(LEAK))
    lines = through(CHAT, [*sent[:5], b"<html>\n", *sent[5:]]).splitlines()
    lines.remove(b"<html>")
    assert "".join(json.loads(line)["message"]["content"] for line in lines) == LEAK


def test_an_oversized_record_passes_unread(monkeypatch, route, stream):
    monkeypatch.setattr(framing, "RECORD_LIMIT", 2000)
    text = "x" * 3000
    got = run(
        route,
        request_for(route, stream=stream),
        Reply(text, token_size=9999),
        split=lambda d: split(d, [100]),
    )
    assert (got.text, got.error) == (text, None)


@pytest.mark.parametrize(("owner", "method", "working"), [(Cursor, "extend", 5), (Toolset, "mend", 0)])
def test_a_bug_in_the_scanner_fails_open(monkeypatch, route, owner, method, working):
    real, left = getattr(owner, method), iter(range(working))
    monkeypatch.setattr(owner, method, lambda *args: (next(left), real(*args))[1])
    got = run(route, request_for(route), f"So {TAGGED}\nthen", allow_bugs=True)
    assert (got.text, got.calls) == (f"So {TAGGED}\nthen", [])
    assert [event.kind for event in got.report.notices] == ["bug"]


def test_a_record_of_an_unknown_shape_fails_open():
    sent = records(CHAT, Reply(LEAK))
    odd = b'{"message": "a string"}\n'
    first, *rest = through(CHAT, [b"".join([*sent[:5], odd, *sent[5:]])]).splitlines(keepends=True)
    assert (json.loads(first)["message"]["content"], rest) == (LEAK[:20], [odd, *sent[5:]])


@pytest.mark.parametrize(("end", "error"), [(End("it broke"), "it broke"), (Stop(), "toolfix is stopping")])
def test_a_reply_that_passes_unread_still_ends_with_its_error(end, error):
    driver = OfflineDriver(CHAT, request_for(CHAT))
    driver.next_turn()
    driver.tell(Head(200), Data(odd := b'{"message": "a string"}\n'), end)
    assert (driver.output[0], json.loads(driver.output[1])) == (odd, {"error": error})


def test_an_unknown_shape_in_another_apis_form_gives_the_held_text_and_an_error():
    driver = OfflineDriver(MESSAGES, request_for(MESSAGES, TWO_TOOLS), **ALWAYS)
    assert driver.next_turn().draft.dialect.path == CHAT
    driver.tell(Head(200), *map(Data, [*records(CHAT, Reply(LEAK))[:5], b'{"message": "a string"}\n']))
    got = read_reply(MESSAGES, True, driver.status, b"".join(driver.output))
    assert (got.text, "could not read" in got.error) == (LEAK[:20], True)


def test_after_a_bug_in_a_step_the_request_is_sent_as_it_came(monkeypatch, route):
    monkeypatch.setattr(steps, "STEPS", (*steps.STEPS, lambda draft, plan: 1 / 0))
    got = run(route, body := request_for(route, TWO_TOOLS), TAGGED, allow_bugs=True, **ALWAYS)
    assert (got.sent, got.calls, got.report.notices[0].kind) == ([body], [OSLO], "bug")
