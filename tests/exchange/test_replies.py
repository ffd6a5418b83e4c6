import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.cases import CASES, LEAK, OSLO, TAGGED, TWO_TOOLS, answer_envelope, call_envelope
from tests.support.client import request_for
from tests.support.offline import run, start
from tests.support.scanning import SIZES, split
from tests.support.wire import CHAT, COMPLETIONS, MESSAGES, RESPONSES, Reply, render
from toolfix.constrain.model import Model
from toolfix.dialects import framing
from toolfix.recover.cursor import Cursor
from toolfix.recover.tools import Toolset


def records(route, reply, **options):
    return render(route, reply, request_for(route, **options))[2]


def through(route, pieces, **options):
    exchange = start(route, request_for(route, **options))
    exchange.next_turn()
    exchange.begin(200)
    return b"".join([*map(exchange.feed, pieces), exchange.end()])


@settings(max_examples=60)
@given(case=st.sampled_from(CASES), sizes=SIZES, token_size=st.integers(1, 30))
def test_any_split_of_the_bytes_gives_the_same_reply(route, stream, case, sizes, token_size):
    body = request_for(route, case["tools"] or ["bash"], stream=stream)
    reply = Reply(case["text"], "明日 ☀️", reason=case["done_reason"], token_size=token_size)
    whole = run(
        route, body, Reply(case["text"], "明日 ☀️", reason=case["done_reason"], token_size=9999), retries=0
    )
    pieces = run(route, body, reply, split=lambda data: split(data, sizes), retries=0)
    assert (pieces.text, pieces.thinking, pieces.calls) == (whole.text, "明日 ☀️", whole.calls)


@settings(max_examples=60)
@given(text=st.text(st.characters(codec="utf-8") | st.sampled_from('{["<`\n\x85\u2028')), sizes=SIZES)
def test_without_a_call_text_out_is_text_in(route, stream, text, sizes):
    body = request_for(route, stream=stream)
    assert run(route, body, Reply(text), split=lambda data: split(data, sizes), retries=0).text == text


@pytest.mark.parametrize("reply", [Reply("It is mild.", "Hm."), Reply(thinking="Hm.", calls=[OSLO])])
def test_a_right_reply_is_forwarded_as_it_came(route, stream, reply):
    sent = b"".join(records(route, reply, stream=stream))
    assert through(route, [sent], stream=stream) == sent


def test_unknown_fields_survive(route):
    sent = [
        r.replace(b'{"', b'{"extra":1,"', 1) for r in records(route, Reply(f"Sure {TAGGED}", token_size=5))
    ]
    assert next(record for record in sent if b"Sure " in record) in through(route, sent)


def test_native_calls_are_mended(route, stream):
    reply = Reply(calls=[("functions.Get-Weather", {"city": "Oslo", "days": "3"})])
    got = run(route, request_for(route, stream=stream), reply)
    assert (got.calls, got.ids) == ([("get_weather", {"city": "Oslo", "days": 3})], ["call_native00"])


def test_beside_a_native_call_a_leak_is_text(route):
    got = run(route, request_for(route), Reply(TAGGED, calls=[OSLO]))
    assert (got.text, got.ids) == (TAGGED, ["call_native00"])


def test_the_last_record_may_carry_text_or_calls():
    for reply in (Reply(LEAK), Reply(calls=[OSLO])):
        [last] = records(CHAT, reply, stream=False)
        assert run(CHAT, request_for(CHAT), Reply(records=[last])).calls == [OSLO]


def test_the_newer_finish_chunk_and_crlf():
    sent = records(COMPLETIONS, Reply(LEAK))
    sent = [r.replace(b'{"role":"assistant","content":""}', b"{}").replace(b"\n", b"\r\n") for r in sent]
    got = run(COMPLETIONS, request_for(COMPLETIONS), Reply(records=sent), split=lambda data: split(data, [1]))
    assert (got.calls, got.reason) == ([OSLO], "tool_calls")


def test_an_answer_is_unwrapped_and_the_request_is_echoed_as_sent(stream):
    body = request_for(RESPONSES, TWO_TOOLS, stream=stream, instructions="Be brief.")
    got = run(RESPONSES, body, answer_envelope("Mild."), model=Model(obeys_format=True))
    assert got.text == "Mild."
    assert b'"instructions":"Be brief."' in got.raw
    assert b"lookup_account" in got.raw
    assert b"action" not in got.raw


def test_a_constrained_turn_of_messages_comes_back_in_its_own_form(stream):
    body = request_for(MESSAGES, TWO_TOOLS, stream=stream)
    got = run(MESSAGES, body, Reply(call_envelope(OSLO), "Hm."), model=Model(obeys_format=True))
    assert (got.thinking, got.calls, got.reason, got.usage) == ("Hm.", [OSLO], "tool_calls", (100, 20))
    got = run(MESSAGES, body, Reply(status=404, error="no such model"), model=Model(obeys_format=True))
    assert (got.status, got.error) == (404, "no such model")


def test_calls_to_tools_that_are_not_functions_pass(route):
    body = request_for(route, TWO_TOOLS)
    body["tools"].append({"type": "web_search"})
    got = run(route, body, Reply(calls=[("web_search", {"query": "x"})]), model=Model(obeys_format=True))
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
    got = run(route, request_for(route), f"So {TAGGED} then", allow_bugs=True)
    assert (got.text, got.calls) == (f"So {TAGGED} then", [])
    assert [event.kind for event in got.report.events] == ["bug"]


def test_a_record_of_an_unknown_shape_fails_open():
    sent = records(CHAT, Reply(LEAK))
    odd = b'{"message": "a string"}\n'
    first, *rest = through(CHAT, [b"".join([*sent[:5], odd, *sent[5:]])]).splitlines(keepends=True)
    assert (json.loads(first)["message"]["content"], rest) == (LEAK[:20], [odd, *sent[5:]])


@pytest.mark.parametrize(
    ("characters", "prompt_tokens", "warns"),
    [
        (40_000, 4096, True),
        (17_000, 4096, True),
        (40_000, 900, True),
        (40_000, 9000, False),
        (2000, 100, False),
    ],
)
def test_a_prompt_that_did_not_fit_is_noticed(route, characters, prompt_tokens, warns):
    body = request_for(route, prompt="word " * (characters // 5))
    events = run(route, body, Reply("Hi", prompt_tokens=prompt_tokens)).report.events
    assert ["OLLAMA_CONTEXT_LENGTH" in event.detail for event in events] == [True] * warns
