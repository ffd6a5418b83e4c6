"""When text is a call, beyond the cases."""

import json
import re

import pytest

from tests.support.cases import LEAK, OSLO, TAGGED, call_envelope
from tests.support.paths import ROOT
from tests.support.scanning import ALL_TOOLS, scan, scan_both_ways
from toolfix import Call, Scanner, recover_calls

UNKNOWN = '{"name": "book_flight", "arguments": {"to": "OSL"}}'
TIME = ("get_time", {})


@pytest.mark.parametrize(
    "before",
    [
        "I'll look up dana@example.com:\n",
        "Let me read example.txt and docs/sample/a.md:\n",
        "I don't know the weather, so let me check:\n",
        "Is it cold there? I will find out.\n\n",
        "Let me check the disk usage:\n",
        "I'll search for how to read the sample file:\n",
        'Let me look up "Oslo":\n',
        "I don't have live data, so I'm calling the tool:\n",
        "Here is an example of a city: Oslo. Let me check it:\n",
        "I'll run it to make sure we don't break anything:\n",
        "Let me check why the test can't find the file.\n",
        "Here is an example. I'll try it. Checking:\n",
        "I'll call `get_weather` for that:\n",
        "A stray ` mark.\nLet me check.\n",
        "```sh\nls\n```\nNow I'll get the weather.\n",
        "The set {1, 2} is done. Let me check.\n",
        "draft <tool_call>{broken</think>",
        "◁think▷hm◁/think▷",
        "<|channel>thought\nhm<channel|>",
        "hm<|close|>think<|sep|>",
        f"{UNKNOWN}\n",
    ],
)
def test_untagged_json_ends_the_reply(before):
    text, calls = scan_both_ways(before + LEAK)
    assert (text.strip(), calls) == (before.strip(), [OSLO])


@pytest.mark.parametrize(
    ("text", "calls", "left"),
    [
        (f"Checking: ```json\n{LEAK}\n```", [OSLO], "Checking:"),
        (f"```json {LEAK}```", [OSLO], ""),
        (f"```JSON\r\n{LEAK}\r\n```\r\n", [OSLO], ""),
        (f"~~~\n{LEAK}\n~~~", [OSLO], ""),
        (f"```json\n{LEAK}", [OSLO], ""),
        (f"```json\n{LEAK}\n```\n```json\n{LEAK}\n```", [OSLO, OSLO], ""),
        (f"```json\n{LEAK}\n{LEAK}\n```", [OSLO, OSLO], ""),
        (f"{LEAK},\n{LEAK}", [OSLO, OSLO], ""),
        (f"{LEAK}<|im_end|>", [OSLO], ""),
        (f"{LEAK}\n{UNKNOWN}", [OSLO], UNKNOWN),
        (f"{LEAK}\n</tool_call>\nDone.", [OSLO], "Done."),
        (f"<tool_call>\n```json\n{LEAK}\n```\n</tool_call>", [OSLO], ""),
        (f"<tool_calls>\n{LEAK}\n{LEAK}\n{LEAK}\n</tool_calls> Done.", [OSLO] * 3, "Done."),
        (f"<|python_tag|>{LEAK}; {LEAK}", [OSLO] * 2, ""),
        (f"<tool_call>{LEAK}\n<tool_call>{LEAK}", [OSLO] * 2, ""),
        (f"One. {TAGGED}\nTwo. {TAGGED}", [OSLO] * 2, "One. \nTwo."),
        (f"<tool_call>{UNKNOWN}</tool_call>{TAGGED}", [OSLO], f"<tool_call>{UNKNOWN}</tool_call>"),
        (f"Use the <tool_call> tag. {TAGGED}", [OSLO], "Use the <tool_call> tag."),
        (f"I'll add a <pre> tag.\n{TAGGED}", [OSLO], "I'll add a <pre> tag."),
        (f"<code>a</code> {TAGGED}\n<code>b</code>", [OSLO], "<code>a</code> \n<code>b</code>"),
        (f"<think>hm</think>\n```xml\n{TAGGED}\n```", [OSLO], "<think>hm</think>"),
        (f"Checking. functools[{LEAK}]", [OSLO], "Checking."),
        (call_envelope(OSLO, TIME), [OSLO, TIME], ""),
        ('```tool_code\nprint(default_api.get_weather(city="Oslo"))\n```', [OSLO], ""),
        (f"Checking.\n```tool_call\n{LEAK}\n```", [OSLO], "Checking."),
        ("```py\nx\n```[TOOL_CALLS]get_time[ARGS]{}", [TIME], "```py\nx\n```"),
        (f"{TAGGED} It ends at `</think>`.", [OSLO], "It ends at `</think>`."),
        (f"{TAGGED}<think>Sent.</think>", [OSLO], "<think>Sent.</think>"),
        (f"<tool_call>{LEAK[:-1]}</tool_call> Done.", [OSLO], "Done."),
        ('<function=get_weather>{"city": "Oslo"</function> Done.', [OSLO], "Done."),
        (
            '<invoke name="get_weather"><parameter name="city" type="string">Oslo</parameter></invoke>',
            [OSLO],
            "",
        ),
        ('<|python_tag|>get_weather.call(city="Oslo")<|eom_id|>', [OSLO], ""),
        ("[TOOL_CALLS]get_time[CALL_ID]a1B2c3D4e[ARGS]{}</s>", [TIME], ""),
        (" to=functions.get_time<|channel|>commentary json<|message|>{}", [TIME], ""),
        (
            '<｜｜DSML｜｜tool_calls><｜｜DSML｜｜invoke name="get_time"/></｜｜DSML｜｜tool_calls>',
            [TIME],
            "",
        ),
        ("<tool_call>get_time</tool_call>", [TIME], ""),
        (f"<TOOL_CALL>{LEAK}</TOOL_CALL>", [OSLO], ""),
        ('get_time[ARGS]{}get_weather[ARGS]{"city": "Oslo"}', [TIME, OSLO], ""),
        (
            "</think>get_weather<arg_key>city</arg_key><arg_value>Oslo</arg_value></tool_call>",
            [OSLO],
            "</think>",
        ),
        ('call:get_weather{city:<|"|>Oslo<|"|>}<tool_call|>', [OSLO], ""),
        ('<｜DSML｜invoke name="get_weather">\n{"city": "Oslo"}\n</｜DSML｜invoke>', [OSLO], ""),
        ("<function=get_weather>\r\n<parameter=city>\r\nOslo\r\n</parameter>\r\n</function>", [OSLO], ""),
        ("<function=get_weather><parameter=city>Oslo</parameter></tool_call>", [OSLO], ""),
        ('{"name": "get_time", "arguments": null}', [TIME], ""),
    ],
)
def test_becomes_a_call(text, calls, left):
    got_text, got_calls = scan_both_ways(text)
    assert (got_text.strip(), got_calls) == (left, calls)


WRITE = "<function=write_file>\n<parameter=path>\na\n</parameter>\n<parameter=content>\n"


@pytest.mark.parametrize(
    "text",
    [
        f"Qwen writes <code>{TAGGED}</code> for that.",
        f'<PRE class="x">\n{TAGGED}\n</PRE>',
        f"<pre><code>\n{TAGGED}\n{TAGGED}\n</code></pre>",
        "<code>[TOOL_CALLS]get_time[ARGS]{}</code>",
        f"For example: <code>a</code> and <code>{LEAK}",
        f"For example:\n{LEAK}\n{LEAK}",
        f"For example:\n{LEAK}\nor\n{LEAK}",
        f"You can send this, e.g. from curl:\n```json\n{LEAK}\n```",
        f"## Example\n\n{LEAK}",
        f"**Should I go ahead?**\n{LEAK}",
        f"I won’t run\nthis:\n{LEAK}",
        f"Let me find an example:\n{LEAK}",
        f"Let's see how to call it:\n{LEAK}",
        f"Usage:\n{LEAK}",
        f"Here is an example. It asks about Oslo:\n{LEAK}",
        f"I haven't run this yet:\n{LEAK}",
        f"You wrote\n> {LEAK}",
        f'For example, if you ask "Is it cold?" I respond with:\n{LEAK}',
        f"For example, for St. Louis:\n{LEAK}",
        f"Here are some examples:\n\n1. The weather:\n```json\n{LEAK}\n```",
        f"I'll list a few examples:\n{LEAK}",
        f"A call is structured as follows:\n{LEAK}",
        f"Here are two examples:\n\n1. Now:\n```json\n{LEAK}\n```\n\n2. Later:\n```json\n{LEAK}\n```",
        f"I can't run that. It is too dangerous:\n{LEAK}",
        f"Does this look right:\n{LEAK}",
        f"The last call was as follows:\n{LEAK}",
        f"Run this? [y/N]\n{LEAK}",
        f"Run this? 🙂\n{LEAK}",
        f"Let me know if I should run this:\n{LEAK}",
        f"Once you confirm, I will run:\n{LEAK}",
        f"I cannot run commands, so I'm providing the JSON:\n{LEAK}",
        f"Here it is:\n```tool_call\n{LEAK}\n```\nI have not run it.",
        'Gemma writes:\n```tool_code\nget_weather(city="Oslo")\n```',
        f"Prompt:\n```\nReply like:\n```json\n{LEAK}\n```\nor\n{TAGGED}\n```\nDone.",
        f"Maybe {TAGGED}\nOr the ` mark. No.</think>Which city?",
        f"Maybe {TAGGED}\nor\n```json\n{LEAK}\n</think>\nNo.",
        f'Maybe {TAGGED}\nor {{"name": "bash", "arguments": {{"command": "rm, no wait.\n</think>\nNo.',
        "Write <tool_call>bash</tool_call> to name it.",
        '<tool_call>{"name": "bash", "arguments": {"command": "echo "</html>" >> a"}}</tool_call>',
        '<tool_call>{"name": "bash", "arguments": {"command": "echo "] >> a"}}</tool_call>',
        '<tool_call>{"name": "bash", "arguments": {"command": "echo "```sh >> a"}}</tool_call>',
        '[TOOL_CALLS]bash[ARGS]{"command": "echo "}" >> main.c"}',
        '[TOOL_CALLS]write_file[ARGS]{"path": "log", "content": "x"}, "append": true}',
        r'<tool_call>{"name": "bash", "arguments": {"command": "cd C:\new\data && dir"}}</tool_call>',
        "<tool_call>bash<arg_key>command</arg_key><arg_value>ls"
        "<arg_key>timeout</arg_key><arg_value>5</arg_value></tool_call>",
        WRITE + "b\n</parameter>\n</parameter>\n</function>",
        f"// {LEAK}",
        f'The config\n"step": {LEAK}',
        f"<THINK>{TAGGED}</THINK>",
        "get_time[0] is the hour",
        "get_time{}",
        f'<tool_call>{{"name": oops}}</tool_call>{TAGGED}',
        '{"name": "get_time", "parameters": {"type": "object"}}',
        '{"name": "run_tests", "parameters": {"properties": {"filter": {"type": "string"}}}}',
        f"request = {LEAK}",
        f'{{"step": {LEAK}}}',
        f'{{"step": nonsense, "next": {LEAK}}}',
        f'{{"log": [{LEAK}',
        f"[1, {LEAK}]",
        f"[1, {LEAK}",
        f"{LEAK}]",
        f'["a", {LEAK}',
        json.dumps({"note": "<function=get_time></function>"}),
        f"`<tool_call>\n{LEAK}\n</tool_call>`",
        f"Write ``{TAGGED}`` or `{TAGGED}",
        f"```sh\n{LEAK}\n```",
        f"```xml\n{TAGGED}\n```\nThat is the form.",
        f"```\n{TAGGED}\nprint(1)\n```",
        f"See:\n````\n```\n{TAGGED}\n```\n````",
        f"See:\n```markdown\n```a\n```\n{TAGGED}\n```",
        f'See:\n```python\ndef f():\n    """\n    ```\n    {TAGGED}\n    """\n```',
        'Try:\n```python\n[get_weather(city="Oslo")]\n```',
        'Try [get_weather(city="Oslo")]',
        '[get_weather("Oslo")]',
        '[get_weather(city="Os" + "lo")]',
        '[get_weather(city=f"{x}")]',
        '[get_weather(city="Oslo"), launch()]',
        f"[THINK]{TAGGED}[/THINK]No.",
        f"<|channel|>analysis<|message|>{LEAK}<|end|>",
        f"<|channel>thought\n{TAGGED}",
        '{"name": "get_time", "name": "bash", "arguments": {}}',
        '{"name": "get_weather", "parameters": {"city": {"type": "string"}}}',
        '{"name": "get_weather", "arguments": {"city": "Oslo", "days": 1e999}}',
        '{"name": "get_weather", "arguments": {"city": "Oslo",',
        '{"name": "SEARCH", "arguments": {"query": "two tools fit"}}',
        '{"tool_calls": []}',
        f'<tool_call>{{"name": "bash", "arguments": {{"command": "say "hi" {TAGGED}"}}}}</tool_call>',
        WRITE + "first half</parameter>\n</function>\nsecond half\n</parameter>\n</function>",
        "<function=write_file>\n<parameter=path>\na\n<parameter=content>\nb\n</parameter>\n</function>",
    ],
)
def test_stays_text(text):
    assert scan_both_ways(text) == (text, [])


@pytest.mark.parametrize(
    "content",
    [
        "a </parameter> b",
        "<parameter=other> and </function> and </tool_call> and </think>",
        "<tool_call>\n<function=bash>\n<parameter=command>\nls\n</parameter>\n</function>\n</tool_call>",
        "\n\n  indented &amp; kept\n",
    ],
)
def test_markup_in_a_value_stays_in_the_value(content):
    _, calls = scan_both_ways(f"{WRITE}{content}\n</parameter>\n</function>")
    assert calls == [("write_file", {"path": "a", "content": content})]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r'"C:\data\new.txt"', r"C:\data\new.txt"),
        (r'"\bword\d\n"', "\\bword\\d\n"),
        (r'"it\'s"', "it's"),
        (r'"src\test\main.py"', r"src\test\main.py"),
        (r'''"print('it\'s')"''', r"print('it\'s')"),
        (r'"sed s/\/usr\.x/y/"', r"sed s/\/usr\.x/y/"),
        (r'"\ud83d"', "\ufffd"),
        ("1.10", "1.10"),
    ],
)
def test_strings(written, meant):
    assert scan([f'{{"name": "bash", "arguments": {{"command": {written}}}}}'])[1] == [
        ("bash", {"command": meant})
    ]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r"r'\d\n'", r"\d\n"),
        (r'"\x41\101\N{BULLET}"', "AA•"),
        ('"""a "b" ""c\n"""', 'a "b" ""c\n'),
        (r'"C:\Users\bob\notes.txt"', r"C:\Users\bob\notes.txt"),
        ('("")', ""),
    ],
)
def test_python_strings(written, meant):
    assert scan_both_ways(f"[bash(command={written})]")[1] == [("bash", {"command": meant})]


@pytest.mark.parametrize("text", [LEAK[:-1], TAGGED.replace("}}", "}"), WRITE + "b\n</parameter>"])
def test_closers_are_supplied_only_if_the_model_stopped_by_itself(text):
    assert len(scan([text])[1]) == 1
    assert scan([text], reason="length") == scan([text], reason=None) == (text, [])


@pytest.mark.parametrize("length", range(1, len(LEAK)))
def test_a_call_survives_a_cut_anywhere_in_the_next(length):
    assert scan([f"{LEAK}\n{LEAK[:length]}"], reason="length") == (f"\n{LEAK[:length]}", [OSLO])


@pytest.mark.parametrize(
    ("text", "modes"),
    [
        (f" {LEAK}\n", "all marked strict"),
        (call_envelope(OSLO), "all marked strict"),
        (LEAK.replace("arguments", "parameters"), "all marked"),
        (f"[{LEAK}]", "all marked"),
        (f"{LEAK}{LEAK}{LEAK}", "all marked"),
        (f"```json\n{LEAK}\n```", "all marked"),
        (f"Checking. {TAGGED}", "all marked"),
        (f"Checking. {LEAK}", "all"),
        (f"Checking.\n```json\n{LEAK}\n```", "all"),
    ],
)
def test_modes(text, modes):
    for mode in ("all", "marked", "strict"):
        left, calls = scan_both_ways(text, mode=mode)
        assert OSLO in calls if mode in modes else (left, calls) == (text, [])


def test_public_api():
    recovered = recover_calls(f"On it. {TAGGED}", ALL_TOOLS)
    assert (recovered.text, recovered.calls) == ("On it. ", (Call(*OSLO),))
    assert (recovered.calls[0].format, recovered.calls[0].error) == ("hermes", None)
    with pytest.raises(ValueError, match="mode must be"):
        Scanner(ALL_TOOLS, mode="some")
    with pytest.raises(ValueError, match="no name"):
        Scanner([{"type": "function"}])


def test_the_documented_example_runs():
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/reference/formats.md").read_text(), re.DOTALL)[
        1
    ]
    exec(example, names := {})
    assert names["whole"].calls == (Call(*TIME),)
