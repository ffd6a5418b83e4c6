"""Forms that count only as the whole reply, leaked turn tokens, and Markdown's escapes."""

import pytest

from tests.recover.renderers import IMPROVISED, RENDERERS, WHOLE_REPLY
from tests.support.cases import LEAK, OSLO, TAGGED
from tests.support.scanning import ALL_TOOLS, judge
from toolfix import Scanner

ARGUMENTS = '{"city": "Oslo"}'
TURNS = [
    "<|im_start|>CALL<|im_end|>",
    "<|im_start|>\nCALL\n<|im_end|>\n",
    "<|im_start|>assistant\nCALL",
    "<|im_start|>assistant<|im_sep|>CALL<|im_end|>",
    "<|start_header_id|>assistant<|end_header_id|>\n\nCALL<|eot_id|>",
    "<start_of_turn>model\nCALL<end_of_turn>",
    "<|assistant|>\nCALL<|observation|>",
    "assistant\n\nCALL",
    "<|im_start|>tool_call\nCALL<|im_end|>",
    "<s>CALL</s>",
    "CALL<|im_end|>assistant",
    "CALL<|im_end|>\n<|im_start|>assistant\n",
]


def tool(name, /, *required, **types):
    properties = {key: {"type": kind} for key, kind in types.items()}
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return {"name": name, "description": "Does it.", "parameters": schema}


@pytest.mark.parametrize("form", WHOLE_REPLY)
def test_it_counts_only_as_the_whole_reply(form):
    written = WHOLE_REPLY[form]([OSLO])
    assert judge(f"<think>Hm.</think>\n{written}\n").calls == [OSLO]
    for text in (f"Let me check.\n{written}", f"{written}\nThat is the form."):
        assert not judge(text).calls
    assert not judge(written, mode="strict").calls
    assert not judge(written, tool_results=[f"The page:\n{written}"]).calls


@pytest.mark.parametrize("form", [form for form in WHOLE_REPLY if form != "fenced list"])
@pytest.mark.parametrize(
    "arguments",
    [{"city": "Oslo", "degrees": 4}, {"days": 2}, {"city": "string"}, {"city": {"type": "string"}}],
)
def test_its_arguments_must_fit(form, arguments):
    assert not judge(WHOLE_REPLY[form]([("get_weather", arguments)])).calls


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ('{"name": "user", "id": 5}', [("user", {"id": 5})]),
        ('{"tool": "greet", "name": "Ada"}', [("greet", {"name": "Ada"})]),
        ('{"name": "echo", "input": "hi"}', [("echo", {"input": "hi"})]),
        ('{"name": "echo", "input": {"input": "hi"}}', [("echo", {"input": "hi"})]),
        ('{"name": "greet", "loud": true}', []),
        ('{"name": "echo", "description": "Does it."}', []),
        ('[{"name": "user", "id": 5}]', []),
        ('{"name": "Ada", "id": 5}', []),
    ],
)
def test_parameters_that_are_named_like_the_keys_of_a_call(text, calls):
    tools = [
        tool("user", "id", id="integer"),
        tool("greet", name="string", loud="boolean"),
        tool("echo", input="string", description="string"),
    ]
    assert judge(text, tools).calls == calls


@pytest.mark.parametrize("turn", TURNS)
@pytest.mark.parametrize(
    "call", [LEAK, TAGGED, f"```json\n{LEAK}\n```", WHOLE_REPLY["beside the name"]([OSLO])]
)
def test_turn_tokens_go_with_the_call(turn, call):
    got = judge(turn.replace("CALL", call))
    assert (got.text, got.calls) == ("", [OSLO])
    assert not judge(turn.replace("CALL", "It is mild.")).calls


def test_a_call_between_turn_tokens_is_markup():
    turn = f"<|im_start|>assistant\n{LEAK}<|im_end|>"
    got = judge(f"Einen Moment.<|im_end|>\n{turn}\n{turn}", ends_at_result=True)
    assert (got.text, got.calls) == ("Einen Moment.", [OSLO, OSLO])
    for shown in ("<|im_start|>user\nHei<|im_end|>\n", "I won't run this:\n", "<|im_start|>tool\n"):
        assert not judge(shown + turn).calls
    assert not judge(f"<|im_start|>user\n{LEAK}<|im_end|>").calls
    assert not judge('<|im_start|>assistant\nget_weather(city="Oslo")<|im_end|>').calls
    assert not judge(f"<|im_start|>{LEAK}", mode="strict").calls


@pytest.mark.parametrize(
    "form",
    [
        "json lines",
        "json wrapper",
        "json tool_call key",
        "hermes",
        "mistral args",
        "pythonic",
        "react",
        "elements",
        *WHOLE_REPLY,
    ],
)
def test_markdowns_escape_in_names_and_keys(form):
    call = ("search", {"query": "SLOT", "min_score": 0.5})
    for calls in ([call], [OSLO]):
        written = (RENDERERS | IMPROVISED | WHOLE_REPLY)[form](calls)
        if form == "json wrapper":  # its arguments are a string of JSON
            written = written.replace("min_score", "minScore")
        assert judge(written.replace("_", r"\_")).calls == calls


def test_markdowns_escape_stays_in_a_value():
    assert (
        judge(r'{"name": "bash", "arguments": {"command": "ls a\_b"}}').calls[0][1]["command"] == r"ls a\_b"
    )


@pytest.mark.parametrize(
    "text",
    [
        f"<|im_start|>\n{LEAK}\n<|im_start|>\n{LEAK}",
        f"<|im_start|>get_weather\n{ARGUMENTS}\n<|im_start|>{TAGGED}",
        f"get_weather\n{ARGUMENTS}>>>get_weather\n{ARGUMENTS}",
        f"get_weather<|content_invoke_tool_json|>{LEAK}<|end_message|>" + RENDERERS["inkling"]([OSLO]),
        RENDERERS["invoke_xml muse"]([OSLO] * 2).removeprefix("<|start|>assistant"),
        RENDERERS["solar"]([OSLO] * 2).removeprefix("<|begin|>assistant"),
    ],
)
def test_each_call_may_have_a_header_and_the_first_may_be_in_the_prompt(text):
    got = judge(text, ends_at_result=True)
    assert (got.text, got.calls) == ("", [OSLO, OSLO])


@pytest.mark.parametrize(
    "thought",
    [
        "<think:opensource>\nCALL\n</think:opensource>",
        "<longcat_think>\nCALL\n</longcat_think>",
        "<ifm|think_fast>\nCALL\n</ifm|think_fast>",
        "<|think|>\nCALL\n<|end|>",
        "<|content_thinking|>\nCALL\n<|end_message|>",
        " to=self<|message|>\nCALL\n<|eom|>",
        "[TOOL_RESULT]\nCALL\n[END_TOOL_RESULT]\n",
    ],
)
def test_each_familys_reasoning_and_results_hide_a_call(thought):
    thought = thought.replace("CALL", RENDERERS["hermes"]([("bash", {"command": "ls"})]))
    got = judge(thought + TAGGED)
    assert (got.text, got.calls) == (thought, [OSLO])


@pytest.mark.parametrize(
    "text",
    [
        f">>>place\n{ARGUMENTS}",
        f">>> get_weather\n{ARGUMENTS}",
        "```python\n[print(x) for x in rows]\n```",
        '```sh\n[get_weather(city="Oslo")]\n```',
        "Assistant:\n[1] It is mild.",
    ],
)
def test_look_alikes_cost_no_second_try(text):
    got = judge(text)
    assert (got.calls, got.broken, got.doubt) == ([], None, None)


@pytest.mark.parametrize(
    "text",
    [
        "It goes to",
        "Ask the assistant",
        "It is a function",
        '{"city": "Oslo", "degrees": 4',
        "<|im_start|>assistant\nHi",
    ],
)
def test_look_alikes_are_not_held(text):
    scanner = Scanner(ALL_TOOLS)
    assert "".join(scanner.feed(character).text for character in text) == text
