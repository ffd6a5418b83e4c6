import json

import pytest
from jsonschema import Draft202012Validator

from tests.support.cases import LEAK, OSLO, call_envelope
from tests.support.client import request_for
from tests.support.offline import DIALECT, OfflineDriver, records, run
from tests.support.wire import CHAT, COMPLETIONS, MESSAGES, RESPONSES, Reply
from toolfix.core.model import Model
from toolfix.exchange.events import Data, Head
from toolfix.exchange.memory import ModelMemory

SCHEMA = {
    "type": "object",
    "properties": {"sky": {"$ref": "#/$defs/sky"}},
    "required": ["sky"],
    "$defs": {"sky": {"enum": ["clear and bright", "grey"]}},
}
ANSWER = '{"sky": "clear and bright"}'
WRAPPED = f'{{"action": "answer", "value": {ANSWER} }}\n'
FORMATS = {
    CHAT: {"format": SCHEMA},
    COMPLETIONS: {"response_format": {"type": "json_schema", "json_schema": {"schema": SCHEMA}}},
    RESPONSES: {"text": {"format": {"type": "json_schema", "schema": SCHEMA}}},
}


@pytest.mark.parametrize("route", FORMATS)
def test_the_reply_is_a_call_or_exactly_the_clients_answer(route, stream):
    body = request_for(route, stream=stream, **FORMATS[route])
    assert run(route, body, call_envelope(OSLO)).calls == [OSLO]
    got = run(route, body, WRAPPED)
    assert (got.text, b'"anyOf"' in got.raw) == (ANSWER, False)
    accepts = Draft202012Validator(DIALECT[route].as_chat(got.sent[0])["format"]).is_valid
    replies = WRAPPED, call_envelope(OSLO), WRAPPED.replace("clear and bright", "green"), ANSWER
    assert [accepts(json.loads(reply)) for reply in replies] == [True, True, False, False]


def test_the_answer_streams():
    driver = OfflineDriver(CHAT, request_for(CHAT, format=SCHEMA))
    driver.next_turn()
    driver.tell(Head(200), *map(Data, records(CHAT, Reply(WRAPPED, token_size=1))[:46]))
    assert "".join(json.loads(line)["message"]["content"] for line in driver.output) == ANSWER[:16]


@pytest.mark.parametrize("token_size", [1, 3, 999])
@pytest.mark.parametrize(
    ("written", "reason", "text"),
    [
        (f'{{"action":"answer","value":[{LEAK}]}}', "stop", f"[{LEAK}]"),
        ('{"action": "answer", "value": {"a": {}', "length", '{"a": {}'),
        ('{"action": "ans', "length", '{"action": "ans'),
        (ANSWER, "stop", ANSWER),
    ],
    ids=["data like a call", "cut", "cut in the opening", "grammar not applied"],
)
def test_only_the_envelope_is_taken_away(written, reason, text, token_size):
    reply = Reply(written, reason=reason, token_size=token_size)
    got = run(CHAT, request_for(CHAT, format=SCHEMA), reply)
    assert (got.text, got.calls) == (text, [])


@pytest.mark.parametrize("route", FORMATS)
def test_turned_off_the_request_goes_as_it_came_and_the_log_names_the_option_once(route):
    body, memory = request_for(route, **FORMATS[route]), ModelMemory()
    first, second = (run(route, body, ANSWER, memory=memory, calls_with_format=False) for _ in range(2))
    assert first.sent == [body]
    notices = first.report.notices + second.report.notices
    assert [("toolfix_calls_with_format" in n.detail, n.is_repeat) for n in notices] == [
        (True, False),
        (True, True),
    ]


def test_a_format_that_ollama_ignores_changes_nothing():
    body = request_for(MESSAGES, output_config={"format": {"type": "json_schema", "schema": SCHEMA}})
    got = run(MESSAGES, body, Reply(calls=[OSLO]))
    assert (got.sent, got.calls) == ([body], [OSLO])


THINKS = {"capabilities": ["completion", "tools", "thinking"]}
PARSER = {"modelfile": "FROM x\nPARSER qwen3.5\n"}


@pytest.mark.parametrize("route", FORMATS)
@pytest.mark.parametrize(
    ("shown", "rules_out"),
    [
        ({"capabilities": ["completion", "tools"]}, True),
        ({"capabilities": ["completion", "tools"]} | PARSER, True),
        (THINKS, True),
        (THINKS | PARSER, False),
        (THINKS | {"details": {"family": "gptoss"}}, False),
        (THINKS | {"remote_host": "https://ollama.com"}, False),
        (THINKS | {"details": {"format": "safetensors"}}, False),
    ],
)
def test_only_a_format_that_rules_the_call_out_is_wrapped(route, shown, rules_out):
    body = request_for(route, **FORMATS[route])
    assert (run(route, body, ANSWER, model=Model.from_show("m", shown)).sent != [body]) == rules_out


@pytest.mark.parametrize(
    ("route", "fields"),
    [
        (CHAT, {"options": {"stop": ["}"]}}),
        (CHAT, {"logprobs": True}),
        (CHAT, {"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "{"}]}),
        (COMPLETIONS, {"stop": "}"}),
        (COMPLETIONS, {"logprobs": True, "top_logprobs": 2}),
    ],
)
def test_what_would_act_on_the_envelope_leaves_the_request_as_it_came(route, fields):
    body = request_for(route, **FORMATS[route], **fields)
    assert run(route, body, ANSWER).sent == [body]


@pytest.mark.parametrize("route", FORMATS)
def test_tool_choice_none_still_ends_a_turn(route):
    got = run(route, request_for(route, choice="none", **FORMATS[route]), ANSWER)
    assert (got.text, DIALECT[route].as_chat(got.sent[0])["format"]) == (ANSWER, SCHEMA)
