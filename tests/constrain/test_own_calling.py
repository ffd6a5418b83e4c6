import pytest

from tests.support.cases import LEAK, OSLO, call_envelope
from tests.support.client import request_for
from tests.support.faults import BROKEN
from tests.support.offline import run
from tests.support.wire import CHAT, Reply
from toolfix.exchange.memory import ModelMemory

FAILS, WORKS, LEAKS = (BROKEN, call_envelope(OSLO)), (Reply(calls=[OSLO]),), (LEAK,)
UNDER_WAY = [{"role": role, "content": "Hi"} for role in ("user", "assistant", "user")]


class Model:
    def __init__(self, **settings):
        self.options, self.switches = {"memory": ModelMemory(), **settings}, 0

    def is_constrained(self, replies=LEAKS, **fields):
        got = run(CHAT, request_for(CHAT, **fields), *replies, **self.options)
        self.switches += sum(notice.kind == "switched" for notice in got.report.notices)
        return "format" in got.sent[0]


@pytest.mark.parametrize(
    ("turns", "switches"),
    [
        ([FAILS, FAILS, FAILS], True),
        ([FAILS, WORKS, FAILS, LEAKS, FAILS], True),
        ([FAILS, FAILS, WORKS, WORKS, WORKS, FAILS], False),
        ([LEAKS] * 5, False),
    ],
)
def test_three_failures_in_five_turns_switch_to_the_constraint_once(turns, switches):
    model = Model()
    assert not any(model.is_constrained(replies) for replies in turns)
    assert (model.is_constrained(), model.is_constrained(FAILS), model.switches) == (
        switches,
        switches,
        switches,
    )


def test_lazy_never_switches():
    model = Model(format="lazy")
    assert (any(model.is_constrained(FAILS) for _ in range(5)), model.switches) == (False, 0)


def test_own_calling_gets_a_new_chance_when_a_conversation_starts():
    model = Model()
    assert [model.is_constrained(FAILS) for _ in range(3)] == [False] * 3
    assert all(model.is_constrained() for _ in range(20))
    assert model.is_constrained(messages=UNDER_WAY)
    assert not model.is_constrained()
    assert not model.is_constrained(messages=UNDER_WAY)
