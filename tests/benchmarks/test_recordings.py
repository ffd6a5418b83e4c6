import pytest

from benchmarks.printed_schemas import home_assistant_tool
from benchmarks.recordings import described_tool, home_assistant_message, plain

TEXT = {"type": "string"}
PERCENT = "All(Coerce(int), Range(min=0, max=None, min_included=True), <function f.<locals>.<lambda> at 0x1>)"


@pytest.mark.parametrize(
    ("printed", "properties"),
    [
        ("{}", {}),
        ("{Any('name', 'area', msg=None): <function string at 0x7f>}", {"name": TEXT, "area": TEXT}),
        ("{'muted': <function Boolean at 0x7f>}", {"muted": TEXT}),
        ("{'heat': Coerce(float, msg=None)}", {"heat": {"type": "number"}}),
        (
            "{'kinds': All(<function ensure_list at 0x7f>, [In(['fan'])], msg=None)}",
            {"kinds": {"type": "array", "items": {**TEXT, "enum": ["fan"]}}},
        ),
        (
            f"{{'step': Any('up', {PERCENT})}}",
            {"step": {"anyOf": [{**TEXT, "enum": ["up"]}, {"type": "integer", "minimum": 0}]}},
        ),
    ],
)
def test_a_printed_validator_becomes_a_schema(printed, properties):
    assert home_assistant_tool("t", printed)["function"]["parameters"]["properties"] == properties


def test_an_unknown_validator_is_named():
    with pytest.raises(ValueError, match=r"unknown validator: Match\('a'\)"):
        home_assistant_tool("t", "{'key': Match('a')}")


def test_a_home_assistant_run_takes_openais_form():
    call = {"id": "1", "tool_name": "lock", "tool_args": {"door": "back"}}
    recorded = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Lock up.", "attachments": None},
        {"role": "assistant", "content": None, "thinking_content": "One door.", "tool_calls": [call]},
        {"role": "tool_result", "tool_call_id": "1", "tool_result": {"ok": True}},
    ]
    sent = {"id": "1", "type": "function", "function": {"name": "lock", "arguments": '{"door": "back"}'}}
    assert plain(map(home_assistant_message, recorded)) == [
        {"role": "user", "content": "Lock up."},
        {"role": "assistant", "content": "", "reasoning": "One door.", "tool_calls": [sent]},
        {"role": "tool", "content": '{"ok": true}', "tool_call_id": "1"},
    ]


def test_a_tool_is_read_from_its_source_without_running_it():
    source = (
        "raise SystemExit\nclass T:\n def invoke(): return 1\n def get_info(): return {'type': 'function'}"
    )
    assert described_tool(source) == {"type": "function"}
