import pytest

from tests.support.cases import LEAK, OSLO, TAGGED, TWO_TOOLS, answer_envelope, call_envelope
from tests.support.client import request_for
from tests.support.offline import records, run, through
from tests.support.scanning import split
from tests.support.wire import CHAT, COMPLETIONS, MESSAGES, RESPONSES, Reply
from toolfix.core.model import Model

ALWAYS = {"model": Model(obeys_format=True), "format": "always"}


@pytest.mark.parametrize("reply", [Reply("It is mild.", "Hm."), Reply(thinking="Hm.", calls=[OSLO])])
def test_a_right_reply_is_forwarded_as_it_came(route, stream, reply):
    sent = b"".join(records(route, reply, stream=stream))
    assert through(route, [sent], stream=stream) == sent


def test_unknown_fields_survive(route):
    sent = [
        r.replace(b'{"', b'{"extra":1,"', 1) for r in records(route, Reply(f"Sure {TAGGED}", token_size=5))
    ]
    assert next(record for record in sent if b"Sure " in record) in through(route, sent)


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
    got = run(RESPONSES, body, answer_envelope("Mild."), **ALWAYS)
    assert got.text == "Mild."
    assert b'"instructions":"Be brief."' in got.raw
    assert b"lookup_account" in got.raw
    assert b"action" not in got.raw


def test_a_constrained_turn_of_messages_comes_back_in_its_own_form(stream):
    body = request_for(MESSAGES, TWO_TOOLS, stream=stream)
    got = run(MESSAGES, body, Reply(call_envelope(OSLO), "Hm."), **ALWAYS)
    assert (got.thinking, got.calls, got.reason, got.usage) == ("Hm.", [OSLO], "tool_calls", (100, 20))
    got = run(MESSAGES, body, Reply(status=404, error="no such model"), **ALWAYS)
    assert (got.status, got.error) == (404, "no such model")
