"""Calls in forms that no template teaches, and JSON with other words for its keys."""

import json

import pytest

from tests.recover.renderers import IMPROVISED, RENDERERS
from tests.support.cases import OSLO
from tests.support.scanning import ALL_TOOLS, judge, outcome
from toolfix import recover_calls
from toolfix.arguments.keys import ARGUMENT_KEYS, NAME_KEYS

SEARCH = ("search", {"query": "a <b> & {c}", "limit": 3})
EVENT = ("calendar.create_event", {"title": "T", "start": "9"})


@pytest.mark.parametrize("form", IMPROVISED)
def test_it_is_a_call_where_it_starts_a_line_and_ends_the_reply(form):
    for before in ("", "<think>Hm.</think>", "I'll check.\n", "Let me look:\n\n"):
        for calls in ([SEARCH], [EVENT, OSLO]):
            got = judge(before + IMPROVISED[form](calls) + "\n")
            assert (got.text, got.calls) == (before, calls)
    assert recover_calls(IMPROVISED[form]([OSLO]), ALL_TOOLS).calls[0].format == "improvised"


@pytest.mark.parametrize("form", IMPROVISED)
def test_elsewhere_it_is_text(form):
    written = IMPROVISED[form]([OSLO])
    for text in (
        f"{written}\nObservation: mild",
        f"Like so. {written}",
        f"For example:\n{written}",
        f"Shall I?\n{written}",
        f"See.\n~~~\n{written}\n~~~",
        IMPROVISED[form]([("get_weather", {"town": "Oslo"})]),
        IMPROVISED[form]([("get_time", {"time": "noon"})]),
        IMPROVISED[form]([("launch", {"city": "Oslo"})]),
    ):
        got = outcome([text])
        assert (got.calls, got.doubt, got.broken) == ([], None, None), text


@pytest.mark.parametrize("form", IMPROVISED)
def test_modes_and_cuts(form):
    written = IMPROVISED[form]([SEARCH])
    assert outcome([written], mode="marked").calls == [SEARCH]
    assert not outcome([f"Fine.\n{written}"], mode="marked").calls
    assert not outcome([written], mode="strict").calls
    for length in range(len(written)):
        assert outcome([written[:length]], reason="length").calls in ([], [SEARCH])


@pytest.mark.parametrize(
    "text",
    [
        'call: get_weather{"city": "Oslo"}',
        '[get_weather({"city": "Oslo"})]',
        '[get_weather] {"city": "Oslo"}',
        '[Called get_weather with {"city": "Oslo"}]',
        "Function name: Get-Weather\nParameters: `{'City': 'Oslo'}`",
        '<tool_call>\n<name>get_weather</name>\n<arguments>{"city": "Oslo"}</arguments>\n</tool_call>',
        "<tool_call><get_weather><city>Oslo</city></get_weather></tool_call>",
        '<function name="get_weather"><param name="city"><![CDATA[Oslo]]></param></function>',
        '{"type": "tool_use", "id": "1", "name": "get_weather", "input": {"city": "Oslo"}}',
        '{"tool_call": [{"tool": "get_weather", "args": "{\\"city\\": \\"Oslo\\"}"}]}',
        '<tool_call>{"get_weather": {"city": "Oslo"}}</tool_call>',
        *(json.dumps({name: OSLO[0], "args": OSLO[1]}) for name in NAME_KEYS),
        *(json.dumps({arguments: OSLO[1], "tool": OSLO[0]}) for arguments in ARGUMENT_KEYS),
    ],
)
def test_other_spellings(text):
    got = judge(text)
    assert (got.text, got.calls) == ("", [OSLO])
    assert not outcome([text], mode="strict").calls


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "get_weather", "tool": "bash", "args": {"city": "Oslo"}}',
        '{"tool": "get_weather", "args": {"city": "Oslo"}, "input": {}}',
        '{"action": "search", "input": "socks"}',
        '{"tool": {"name": "get_weather", "args": {"city": "Oslo"}}}',
        'Tool: get_weather\nParameters: {"city": {"type": "string"}}',
        'Tool result: get_weather {"city": "Oslo"}',
        'Name: bash\nParameters: {"command": "string"}',
        '{"name": "bash", "parameters": {"command": "string"}}',
        "[bash](docs/bash.md)",
        "function search({query}) {\n  return 1;\n}",
    ],
)
def test_look_alikes(text):
    got = judge(text)
    assert (got.calls, got.doubt, got.broken) == ([], None, None)


@pytest.mark.parametrize(
    "labels", ["Werkzeug: {}\nEingabe: ", "工具：{}\n参数：", "Acción: {}\nEntrada de acción: "]
)
def test_translated_labels_raise_a_doubt(labels):
    assert judge(labels.format("get_weather") + '{"city": "Oslo"}').doubt.tool == "get_weather"


@pytest.mark.parametrize("form", ["hermes", "qwen_xml", "mistral args"])
@pytest.mark.parametrize("lead_in", ["Calling get_weather:\n", "Tool: get_weather\n"])
def test_a_lead_in_that_names_the_tool_is_no_part_of_the_call(lead_in, form):
    got = judge(lead_in + RENDERERS[form]([OSLO]))
    assert (got.text, got.calls) == (lead_in, [OSLO])
