"""Both case files."""

import pytest

from tests.support.cases import CASES, TOOLS, UNRULY, assert_outcome
from tests.support.scanning import judge, scan
from toolfix.core.doubt import DoubtKind


@pytest.mark.parametrize("case", CASES + UNRULY, ids=lambda case: case["id"])
def test_case_with_second_tries(case):
    tools = [TOOLS[name] for name in case["tools"]]
    results = [case["tool_result"]] if "tool_result" in case else []
    got = judge(case["text"], tools, case["done_reason"], tool_results=results)
    is_how = got.doubt and got.doubt.kind is DoubtKind.HOW
    if case["family"] == "shown":  # a constrained second try would make the call
        assert not (is_how or got.broken)
    if not (case.get("ask") and got.doubt):
        assert_outcome(case, got.text, got.calls)
        return
    [call] = case["calls"]
    assert (got.doubt.tool, got.prose.strip()) == (call["name"], case["content"])
    if is_how:
        assert {key: values[0] for key, values in got.doubt.readings.items()} == call["arguments"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case_without_second_tries(case):
    tools = [TOOLS[name] for name in case["tools"]]
    assert_outcome(case, *scan([case["text"]], tools, case["done_reason"]))
