import json

import pytest

from tests.support.awkward_tools import tool
from tests.support.cases import LEAK, OSLO, TOOLS, TWO_TOOLS, answer_envelope, call_envelope
from tests.support.client import events, request_for
from tests.support.offline import DIALECT, OfflineDriver, run
from tests.support.wire import CHAT, COMPLETIONS, MESSAGES, RESPONSES
from toolfix.core.model import Model
from toolfix.core.tool import Tool, ToolChoice
from toolfix.request.constrain import prompt
from toolfix.request.intake import read_body

OBEYS, LACKS = Model(obeys_format=True), Model(lacks_tools=True, obeys_format=True)
TAGGED_LINES = f"<tool_call>\n{LEAK}\n</tool_call>"
WEATHER = Tool.from_definition(TOOLS["get_weather"])
CONSTRAINED, UNCHANGED = "constrained turn", "unchanged"


def turn(route, body, model=OBEYS, **settings):
    return OfflineDriver(route, body, model, **settings).next_turn()


def change(*arguments, **settings):
    return ", ".join(turn(*arguments, **settings).draft.changes) or UNCHANGED


@pytest.mark.parametrize(
    ("mode", "several", "needed"),
    [
        ("auto", UNCHANGED, CONSTRAINED),
        ("always", CONSTRAINED, CONSTRAINED),
        ("lazy", UNCHANGED, CONSTRAINED),
        ("json", "JSON format", CONSTRAINED),
        ("off", UNCHANGED, UNCHANGED),
    ],
)
def test_modes(mode, several, needed):
    assert change(CHAT, request_for(CHAT), format=mode) == UNCHANGED
    assert change(CHAT, request_for(CHAT, TWO_TOOLS), format=mode) == several
    assert change(CHAT, request_for(CHAT), LACKS, format=mode) == needed
    assert change(CHAT, request_for(CHAT, choice="required"), Model(), format=mode) == needed


def test_json_mode_keeps_the_tools():
    for route, constraint in (
        (CHAT, {"format": "json"}),
        (COMPLETIONS, {"response_format": {"type": "json_object"}}),
    ):
        body = request_for(route, TWO_TOOLS)
        assert json.loads(turn(route, body, format="json").body) == body | constraint


def test_the_clients_own_format_wins():
    body = request_for(CHAT, TWO_TOOLS, format={"type": "array"})
    for mode in ("always", "json"):
        assert change(CHAT, body, format=mode, calls_with_format=False) == UNCHANGED
    sent = json.loads(turn(CHAT, body, LACKS, calls_with_format=False).body)
    assert (sent["format"], "tools" in sent) == ({"type": "array"}, False)
    assert "lookup_account" in sent["messages"][0]["content"]


@pytest.mark.parametrize("messages", [[], [{"role": "assistant", "content": "It is"}], "not a list", [7]])
def test_a_load_a_prefill_and_an_unreadable_history_are_left_alone(messages):
    assert change(CHAT, request_for(CHAT, TWO_TOOLS, messages=messages), format="always") == UNCHANGED


IMAGE_URL = "data:image/png;base64,AAAA"
ARGUMENTS = json.dumps(OSLO[1])
HISTORIES = {
    CHAT: {
        "messages": [
            {"Role": "System", "Content": "Be brief."},
            {"role": "assistant", "content": "Hello.", "tool_calls": None},
            {"role": "user", "content": "Weather?", "images": ["AAAA"]},
            {"role": "assistant", "thinking": "Hm.", "tool_calls": [{"function": json.loads(LEAK)}]},
            {"role": "tool", "content": "4 °C", "images": ["AAAA"]},
        ]
    },
    COMPLETIONS: {
        "messages": [
            {"role": "developer", "content": [{"type": "text", "text": "Be brief."}]},
            {"role": "assistant", "content": "Hello."},
            {"role": "user", "content": [{"type": "image_url", "image_url": {"url": IMAGE_URL}}]},
            {
                "role": "assistant",
                "content": None,
                "reasoning": "Hm.",
                "tool_calls": [{"id": "c", "function": {"name": "get_weather", "arguments": ARGUMENTS}}],
            },
            {
                "role": "tool",
                "tool_call_id": "c",
                "content": [{"type": "text", "text": "4 °C"}, {"type": "image_url", "image_url": IMAGE_URL}],
            },
        ]
    },
    MESSAGES: {
        "system": [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}],
        "messages": [
            {"role": "assistant", "content": "Hello."},
            {
                "role": "user",
                "content": [image := {"type": "image", "source": {"type": "base64", "data": "AAAA"}}],
            },
            {
                "role": "assistant",
                "content": [
                    {"type": "thinking", "thinking": "Hm.", "signature": ""},
                    {"type": "tool_use", "id": "c", "name": "get_weather", "input": OSLO[1]},
                ],
            },
            {
                "role": "user",
                "content": [
                    {
                        "type": "tool_result",
                        "tool_use_id": "c",
                        "content": [{"type": "text", "text": "4 °C"}, image],
                    }
                ],
            },
        ],
    },
    RESPONSES: {
        "instructions": "Be brief.",
        "input": [
            {"role": "assistant", "content": [{"type": "output_text", "text": "Hello."}]},
            {"role": "user", "content": [image := {"type": "input_image", "image_url": IMAGE_URL}]},
            {"type": "reasoning", "encrypted_content": "Hm."},
            {"type": "function_call", "call_id": "c", "name": "get_weather", "arguments": ARGUMENTS},
            {
                "type": "function_call_output",
                "call_id": "c",
                "output": [{"type": "input_text", "text": "4 °C"}, image],
            },
        ],
    },
}


def test_the_history_is_rewritten_in_the_turns_own_form(route):
    planned = turn(route, request_for(route, **HISTORIES[route]), LACKS)
    sent = json.loads(planned.body)
    history = planned.draft.dialect.read_history(sent)
    assert [message.role for message in history] == ["system", "assistant", "user", "assistant", "user"]
    assert (
        history[0].text == f"Be brief.\n\n{prompt.instructions([WEATHER], ToolChoice(), wraps_answers=True)}"
    )
    assert [history[1].text, history[3].text] == [answer_envelope("Hello."), TAGGED_LINES]
    assert history[4].text == "<tool_response>\n4 °C\n</tool_response>"
    assert (planned.body.count(b"AAAA"), planned.body.count(b"Hm."), "tools" in sent) == (2, 1, False)


def test_with_no_call_allowed_the_history_is_plain_text():
    sent = turn(CHAT, request_for(CHAT, choice="none", **HISTORIES[CHAT]), LACKS).body
    assert b"I called get_weather" in sent
    assert b"action" not in sent


def test_the_modelfiles_system_prompt_is_kept():
    sent = json.loads(turn(CHAT, request_for(CHAT), Model(lacks_tools=True, system="You are Mario.")).body)
    assert sent["messages"][0]["content"].startswith("You are Mario.\n\n")


@pytest.mark.parametrize(
    ("setting", "thinks", "think"),
    [
        ({"thinking": {"type": "enabled"}}, True, True),
        ({"thinking": {"type": "enabled"}}, False, None),
        ({"thinking": {"type": "disabled"}}, True, False),
        ({"thinking": {"type": "adaptive"}, "output_config": {"effort": "xhigh"}}, True, "high"),
    ],
)
def test_messages_keeps_its_settings_on_the_other_route(setting, thinks, think):
    body = request_for(MESSAGES, choice="required", temperature=0, stop_sequences=["x"], **setting)
    sent = json.loads(turn(MESSAGES, body, Model(lacks_thinking=not thinks)).body)
    assert (sent.get("think"), sent["options"]) == (
        think,
        {"num_predict": 500, "temperature": 0, "stop": ["x"]},
    )


def test_field_names_in_any_case_and_nulls():
    body = b'{"Model": "m", "stream": null, "TOOLS": [{"Function": {"Name": "f", "parameters": null}}]}'
    request = read_body(DIALECT[CHAT], body).request
    assert (request.model, request.stream, [tool.name for tool in request.tools]) == ("m", True, ["f"])


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("m", {"capabilities": ["completion", "thinking"]}),
        ("m", {"modelfile": "FROM x\nRENDERER gemma4\nPARSER gemma4"}),
        ("m", {"details": {"family": "gptoss"}}),
        ("m", {"details": {"format": "safetensors"}}),
        ("m", {"remote_host": "https://ollama.com"}),
        ("m:120b-cloud", {}),
    ],
)
def test_models_that_ignore_the_constraint(name, shown):
    assert not Model.from_show(name, shown).obeys_format


def test_a_reply_in_the_clients_own_format_is_not_unwrapped():
    body = request_for(CHAT, format="json")
    assert run(CHAT, body, answer_envelope("Hi"), model=LACKS).text == answer_envelope("Hi")
    assert run(CHAT, body, call_envelope(OSLO), model=LACKS).calls == [OSLO]


@pytest.mark.parametrize(
    ("route", "stop"),
    [
        (CHAT, {"options": {"stop": [","]}}),
        (COMPLETIONS, {"stop": ","}),
        (MESSAGES, {"stop_sequences": [","]}),
    ],
)
def test_a_stop_sequence_meets_no_envelope_and_completes_no_call(route, stop):
    body = request_for(route, TWO_TOOLS, **stop)
    assert change(route, body, format="always") == UNCHANGED
    assert run(route, body, LEAK[:-2]).text == LEAK[:-2]
    assert run(route, body, LEAK).calls == [OSLO]


def test_a_nameless_call_in_the_history_and_a_null_tool_are_no_obstacle():
    messages = [{"role": "assistant", "tool_calls": [{"function": {"name": ""}}]}, {"role": "tool"}]
    body = request_for(COMPLETIONS, TWO_TOOLS, messages=messages)
    body["tools"] = [*body["tools"], None]
    assert change(COMPLETIONS, body, format="always").endswith(CONSTRAINED)


def rewritten(route, **fields):
    planned = turn(route, request_for(route, **fields), LACKS)
    return planned.draft.dialect.read_history(json.loads(planned.body))


def test_roles_alternate_and_a_later_system_message_stays_in_its_place(route):
    key = "input" if route == RESPONSES else "messages"
    roles = ["system", "user", "user", "assistant", "assistant", "system", "user"]
    messages = [{"role": role, "content": f"text {number}"} for number, role in enumerate(roles)]
    history = rewritten(route, **{key: messages})
    assert [(message.role, message.text) for message in history[1:]] == [
        ("user", "text 1\n\ntext 2"),
        ("assistant", answer_envelope("text 3\n\ntext 4")),
        ("user", "text 5\n\ntext 6"),
    ]
    assert [m.text for m in history[:2]] == [m.text for m in rewritten(route, **{key: messages[:3]})]


def test_one_assistant_turn_of_responses_is_one_message():
    *before, reasoning, call, result = HISTORIES[RESPONSES]["input"]
    said = {"role": "assistant", "content": "Checking."}
    history = rewritten(RESPONSES, input=[*before, said, reasoning, call, call | {"call_id": "d"}, result])
    assert [message.role for message in history] == ["system", "assistant", "user", "assistant", "user"]
    assert (history[3].text, history[3].thinking) == (f"Checking.\n{TAGGED_LINES}\n{TAGGED_LINES}", "Hm.")


def test_images_on_system_messages_are_kept():
    pairs = ("system", "AAAA"), ("user", "BBBB"), ("system", "CCCC")
    messages = [{"role": role, "content": "See.", "images": [image]} for role, image in pairs]
    assert [message.images for message in rewritten(CHAT, messages=messages)] == [("AAAA",), ("BBBB", "CCCC")]


@pytest.mark.parametrize("route", [CHAT, COMPLETIONS])
def test_no_log_probabilities_are_asked_of_an_envelope(route):
    assert b"logprobs" not in turn(route, request_for(route, logprobs=True, top_logprobs=2), LACKS).body


def test_message_start_estimates_the_prompt():
    raw = run(MESSAGES, request_for(MESSAGES, prompt="word " * 400), answer_envelope("Hi"), model=LACKS).raw
    assert 400 < next(events(raw))["message"]["usage"]["input_tokens"] < 800


def test_tools_that_python_finds_equal_get_their_own_schemas():
    for values in ([0, 1], [False, True]):
        sent = turn(CHAT, request_for(CHAT, [tool("set", {"to": {"enum": values}})]), LACKS).body
        assert json.dumps({"enum": values}, separators=(",", ":")).encode() in sent


def test_where_the_grammar_is_not_applied_the_history_shows_the_envelope():
    sent = json.loads(turn(CHAT, request_for(CHAT, **HISTORIES[CHAT]), Model(lacks_tools=True)).body)
    assert sent["messages"][3]["content"] == call_envelope(OSLO)


def test_results_follow_the_order_of_their_calls():
    calls = [{"id": call_id, "function": json.loads(LEAK)} for call_id in "ab"]
    results = [{"role": "tool", "tool_call_id": call_id, "content": call_id * 3} for call_id in "ba"]
    text = rewritten(CHAT, messages=[{"role": "assistant", "tool_calls": calls}, *results])[-1].text
    assert text.index("aaa") < text.index("bbb")
