import pytest

from tests.support.cases import OSLO, TAGGED, call_envelope
from tests.support.client import after_a_result, request_for
from tests.support.offline import run
from tests.support.wire import MESSAGES, Reply
from toolfix.core.model import Model

FOUND = after_a_result(MESSAGES, [{"type": "tool_reference", "tool_name": "get_weather"}], "search")


@pytest.mark.parametrize("tools", [["search", "get_weather"], ["search"]], ids=["defined", "only named"])
@pytest.mark.parametrize(
    ("reply", "model"),
    [(Reply(calls=[OSLO]), Model()), (TAGGED, Model()), (call_envelope(OSLO), Model(lacks_tools=True))],
    ids=["native", "recovered", "constrained"],
)
def test_the_model_reads_what_the_search_found_and_can_call_it(stream, tools, reply, model):
    got = run(MESSAGES, request_for(MESSAGES, tools, stream=stream, **FOUND), reply, model=model)
    assert got.calls == [OSLO]
    assert "The tool get_weather is now available" in str(got.sent[0]["messages"][-1])
