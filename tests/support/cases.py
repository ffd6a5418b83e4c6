"""Model-written, model-labelled replies, each standing for a failure that people report."""

import json

from tests.support.paths import ROOT

TOOLS = json.loads((ROOT / "tests/data/tools.json").read_bytes())
CASES = [json.loads(line) for line in (ROOT / "tests/data/cases.jsonl").read_bytes().splitlines()]
# With `ask`, the call may come from a second try. `tool_result` is an earlier tool's result.
UNRULY = [json.loads(line) for line in (ROOT / "tests/data/unruly.jsonl").read_bytes().splitlines()]

OSLO = ("get_weather", {"city": "Oslo"})
LEAK = '{"name": "get_weather", "arguments": {"city": "Oslo"}}'
TAGGED = f"<tool_call>{LEAK}</tool_call>"
TWO_TOOLS = ("get_weather", "lookup_account")


def call_envelope(*calls):
    return json.dumps({"action": "call", "tool_calls": [{"name": n, "arguments": a} for n, a in calls]})


def answer_envelope(text):
    return json.dumps({"action": "answer", "text": text})


def assert_outcome(case, text, calls):
    """`calls` are (name, arguments). They are compared as JSON, where 1, 1.0 and true differ."""
    assert json.dumps(calls) == json.dumps([(call["name"], call["arguments"]) for call in case["calls"]])
    assert (text.strip() if calls else text) == case["content"]
