import pytest

from tests.support.cases import OSLO
from tests.support.client import request_for
from tests.support.offline import run
from tests.support.wire import CHAT, COMPLETIONS, Reply
from toolfix.core.model import Model
from toolfix.exchange.memory import ModelMemory

SENTENCE = "The config comes first."
SWALLOWED = Reply(SENTENCE, tokens=400)
WRITING = ("write_file", {"path": "a.ini", "content": "port=1"})


@pytest.mark.parametrize(("second", "calls"), [(Reply(calls=[WRITING]), [WRITING]), ("OK", [])])
def test_after_more_tokens_than_bytes_the_model_is_asked_once(route, stream, second, calls):
    got = run(route, request_for(route, ["write_file"], stream=stream), SWALLOWED, second, retries=3)
    assert (got.text, got.calls) == (SENTENCE, calls)
    assert got.sent[1].keys() == got.sent[0].keys()


@pytest.mark.parametrize(
    ("reply", "model"),
    [
        (Reply(SENTENCE, tokens=len(SENTENCE) + 50), Model()),
        (Reply(SENTENCE, "Hm. " * 100, tokens=400), Model()),
        (Reply("配置" * 30, tokens=200), Model()),
        (Reply(SENTENCE, tokens=400, calls=[OSLO]), Model()),
        (SWALLOWED, Model(is_cloud=True)),
    ],
)
def test_a_count_that_has_another_cause_costs_one_generation(route, stream, reply, model):
    assert len(run(route, request_for(route, stream=stream), reply, model=model).sent) == 1


def test_another_server_may_hide_its_reasoning():
    assert run(COMPLETIONS, request_for(COMPLETIONS), SWALLOWED, llama_server=True).text == SENTENCE


def test_a_server_that_counts_a_plain_answer_too_high_as_well_is_not_asked_again(route):
    body, memory = request_for(route), ModelMemory()
    run(route, body, SWALLOWED, "OK", memory=memory)
    run(route, body, SWALLOWED, Reply("OK", tokens=300), memory=memory)
    assert len(run(route, body, SWALLOWED, memory=memory).sent) == 1


@pytest.mark.parametrize(("earlier", "calls"), [("write_file", [WRITING]), ("light_off", [])])
def test_a_call_to_a_tool_that_is_gone_is_not_traded_for_one_that_changes_something(earlier, calls):
    history = [
        {"role": "user", "content": "Do it."},
        {"role": "assistant", "tool_calls": [{"function": {"name": earlier, "arguments": {}}}]},
        {"role": "tool", "content": "Done."},
        {"role": "user", "content": "Again."},
    ]
    body = request_for(CHAT, ["write_file"], messages=history)
    assert run(CHAT, body, SWALLOWED, Reply(calls=[WRITING])).calls == calls
