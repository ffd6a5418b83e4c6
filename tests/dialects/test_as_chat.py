import copy

import pytest

from toolfix.dialects.completions import completions_as_chat as completions
from toolfix.dialects.messages import messages_as_chat as messages
from toolfix.dialects.responses import responses_as_chat as responses

PIXELS = "aGVsbG8="
HELLO = [{"role": "user", "content": "Hi"}]
SCHEMA = {"type": "object", "properties": {"port": {"type": "string"}, "day": {"type": "integer"}}}
CALL = {"id": "c1", "function": {"name": "tide", "arguments": {"port": "Brest"}}}
SMALLEST = {
    completions: {"model": "m", "messages": HELLO},
    messages: {"model": "m", "messages": HELLO, "max_tokens": 9},
    responses: {"model": "m", "input": "Hi"},
}


def translate(route, **members):
    body = SMALLEST[route] | members
    before = copy.deepcopy(body)
    chat = route.as_chat(body)
    assert body == before
    return chat


@pytest.mark.parametrize(
    ("route", "options"),
    [
        (completions, {"temperature": 1.0, "top_p": 1.0}),
        (messages, {"num_predict": 9}),
        (responses, {"temperature": 1.0}),
    ],
)
def test_each_route_has_its_own_defaults_and_does_not_stream(route, options):
    expected = {"model": "m", "messages": HELLO, "stream": False, "options": options}
    assert translate(route) == expected
    assert translate(route, tools=None, temperature=None, stream=None) == expected
    assert route.as_chat({name.upper(): value for name, value in SMALLEST[route].items()}) == expected


@pytest.mark.parametrize(
    ("route", "members", "expected"),
    [
        (completions, {"reasoning_effort": "none"}, {"think": False}),
        (completions, {"reasoning_effort": "low", "reasoning": {"effort": "max"}}, {"think": "max"}),
        (completions, {"reasoning_effort": "low", "reasoning": {}}, {}),
        (completions, {"response_format": {"type": " JSON_object"}}, {"format": "json"}),
        (
            completions,
            {"response_format": {"type": "json_schema", "json_schema": {"schema": {}}}},
            {"format": {}},
        ),
        (completions, {"logprobs": True, "top_logprobs": 2}, {"logprobs": True, "top_logprobs": 2}),
        (completions, {"stop": [], "max_completion_tokens": 5, "keep_alive": 0}, {}),
        (
            completions,
            {"stop": "x", "temperature": 0, "max_tokens": 5},
            {"options": {"temperature": 0, "top_p": 1.0, "num_predict": 5, "stop": ["x"]}},
        ),
        (messages, {"thinking": {"type": "enabled"}, "output_config": {"effort": "low"}}, {"think": True}),
        (
            messages,
            {"thinking": {"type": "adaptive"}, "output_config": {"effort": "XHigh"}},
            {"think": "high"},
        ),
        (
            messages,
            {"stop_sequences": ["x"], "top_k": 3},
            {"options": {"num_predict": 9, "top_k": 3, "stop": ["x"]}},
        ),
        (responses, {"text": {"format": {"type": "json_schema", "schema": SCHEMA}}}, {"format": SCHEMA}),
        (responses, {"text": {"format": {"type": "json_object"}}}, {}),
        (responses, {"reasoning": {"effort": "low"}, "stream": True}, {"think": "low", "stream": True}),
    ],
)
def test_settings(route, members, expected):
    assert translate(route, **members) == translate(route) | expected


def test_completions_make_a_message_of_each_part_and_name_results():
    parts = [{"type": "text", "text": "Look"}, {"type": "image_url", "image_url": f"data:;base64,{PIXELS}"}]
    call = {"id": "c1", "function": {"name": "tide", "arguments": '{"port": "Brest"}'}}
    history = [
        {"role": "user", "content": parts},
        {"role": "assistant", "content": None, "reasoning": "Hm", "tool_calls": [call]},
        {"role": "tool", "content": "High", "tool_call_id": "c1"},
    ]
    assert translate(completions, messages=history)["messages"] == [
        {"role": "user", "content": "Look"},
        {"role": "user", "content": "", "images": [PIXELS]},
        {"role": "assistant", "content": "", "thinking": "Hm", "tool_calls": [CALL]},
        {"role": "tool", "content": "High", "tool_call_id": "c1", "tool_name": "tide"},
    ]


def test_messages_put_results_before_the_users_words():
    use = {"type": "tool_use", "id": "c1", "name": "tide", "input": {"port": "Brest"}}
    image = {"type": "image", "source": {"type": "base64", "data": PIXELS}}
    result = {
        "type": "tool_result",
        "tool_use_id": "c1",
        "content": [{"type": "text", "text": "High"}, image],
    }
    history = [
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm"}, use]},
        {"role": "user", "content": [{"type": "text", "text": "So?"}, result]},
    ]
    system = [{"type": "text", "text": "Be"}, {"type": "text", "text": "brief"}]
    assert translate(messages, messages=history, system=system)["messages"] == [
        {"role": "system", "content": "Bebrief"},
        {"role": "assistant", "content": "", "thinking": "Hm", "tool_calls": [CALL]},
        {"role": "tool", "content": "High", "images": [PIXELS], "tool_call_id": "c1"},
        {"role": "user", "content": "So?"},
    ]


@pytest.mark.parametrize(
    ("route", "members"),
    [
        (completions, {"messages": [{"tool_calls": [{"function": {"arguments": "null"}}]}]}),
        (
            messages,
            {"messages": [{"content": [{"type": "tool_use", "id": "c", "name": "t", "input": None}]}]},
        ),
        (responses, {"input": [{"type": "function_call", "arguments": "null"}]}),
    ],
)
def test_null_arguments_stay_null(route, members):
    [turn] = translate(route, **members)["messages"]
    assert turn["tool_calls"][0]["function"]["arguments"] is None


def test_responses_join_reasoning_words_and_calls_into_one_turn():
    call = {"type": "function_call", "call_id": "c1", "name": "tide", "arguments": '{"port": "Brest"}'}
    items = [
        {"type": "reasoning", "encrypted_content": "Hm"},
        {"role": "assistant", "content": [{"type": "output_text", "text": "Wait"}]},
        call,
        call,
        {"type": "function_call_output", "call_id": "c1", "output": "High"},
    ]
    assert translate(responses, input=items, instructions="Be brief")["messages"] == [
        {"role": "system", "content": "Be brief"},
        {"role": "assistant", "content": "Wait", "thinking": "Hm", "tool_calls": [CALL, CALL]},
        {"role": "tool", "content": "High", "tool_call_id": "c1"},
    ]


@pytest.mark.parametrize(
    ("route", "tool", "order"),
    [
        (
            completions,
            {"type": "function", "function": {"name": "tide", "parameters": SCHEMA}},
            ["port", "day"],
        ),
        (messages, {"name": "tide", "input_schema": SCHEMA}, ["port", "day"]),
        (responses, {"type": "function", "name": "tide", "parameters": SCHEMA}, ["day", "port"]),
    ],
)
def test_only_responses_sort_a_tools_parameters(route, tool, order):
    [translated] = translate(route, tools=[tool])["tools"]
    assert (translated["type"], translated["function"]["name"]) == ("function", "tide")
    assert list(translated["function"]["parameters"]["properties"]) == order


@pytest.mark.parametrize(
    ("route", "members", "cause"),
    [
        (completions, {"messages": []}, "no messages"),
        (completions, {"messages": [{"role": "user"}]}, "neither content nor calls"),
        (completions, {"messages": [{"tool_calls": [{"function": {"arguments": "{"}}]}]}, "arguments"),
        (completions, {"messages": [{"content": [{"type": "image_url", "image_url": "a.png"}]}]}, "data URL"),
        (completions, {"max_tokens": 1.5}, "whole number"),
        (completions, {"temperature": True}, "number"),
        (completions, {"reasoning_effort": "huge"}, "effort"),
        (messages, {"max_tokens": None}, "max_tokens"),
        (messages, {"tools": [{"type": "web_search_20250305", "name": "web_search"}]}, "web search"),
        (messages, {"messages": [{"content": [{"type": "tool_use", "name": "tide"}]}]}, "no id"),
        (responses, {"input": [{"type": "item_reference"}]}, "input item"),
        (responses, {"input": [{"role": "user", "content": [{"type": "input_file"}]}]}, "content part"),
    ],
)
def test_a_request_without_an_equivalent_is_refused_with_its_cause(route, members, cause):
    with pytest.raises(ValueError, match=cause):
        translate(route, **members)
