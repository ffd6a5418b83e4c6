"""A whole round with each SDK, before an Ollama that leaks the call."""

import json

import anthropic
import ollama as ollama_sdk
import openai
import pytest

from tests.support.cases import LEAK, OSLO, TOOLS
from tests.support.client import tool_for
from tests.support.wire import MESSAGES, RESPONSES, Reply

TOOL = TOOLS["get_weather"]
RESULT = "4 degrees"


def with_ollama(url, stream, history):
    reply = ollama_sdk.Client(url).chat("tagged", history, tools=[TOOL], stream=stream)
    messages = [record.message for record in (reply if stream else [reply])]
    calls = [call for message in messages for call in message.tool_calls or ()]
    text = "".join(message.content for message in messages)
    history += [
        {"role": "assistant", "content": text, "tool_calls": calls},
        {"role": "tool", "content": RESULT},
    ]
    return text, [(call.function.name, call.function.arguments) for call in calls]


def with_completions(url, stream, history):
    api = openai.OpenAI(base_url=f"{url}/v1", api_key="-", max_retries=0).chat.completions
    request = {"model": "tagged", "messages": history, "tools": [TOOL]}
    if stream:
        request["tools"] = [{**TOOL, "function": {**TOOL["function"], "strict": True}}]
        with api.stream(**request) as events:
            message = events.get_final_completion().choices[0].message
    else:
        message = api.create(**request).choices[0].message
    calls = message.tool_calls or ()
    history += [message, *({"role": "tool", "tool_call_id": call.id, "content": RESULT} for call in calls)]
    return message.content or "", [
        (call.function.name, json.loads(call.function.arguments)) for call in calls
    ]


def with_responses(url, stream, history):
    api = openai.OpenAI(base_url=f"{url}/v1", api_key="-", max_retries=0).responses
    request = {"model": "tagged", "input": history, "tools": [tool_for(RESPONSES, TOOL)]}
    if stream:
        with api.stream(**request) as events:
            response = events.get_final_response()
    else:
        response = api.create(**request)
    calls = [item for item in response.output if item.type == "function_call"]
    history += response.output
    history += ({"type": "function_call_output", "call_id": call.call_id, "output": RESULT} for call in calls)
    return response.output_text, [(call.name, json.loads(call.arguments)) for call in calls]


def with_anthropic(url, stream, history):
    api = anthropic.Anthropic(base_url=url, api_key="-", max_retries=0).beta.messages
    request = {"model": "tagged", "max_tokens": 99, "messages": history, "tools": [tool_for(MESSAGES, TOOL)]}
    if stream:
        with api.stream(**request) as events:
            blocks = events.get_final_message().content
    else:
        blocks = api.create(**request).content
    calls = [block for block in blocks if block.type == "tool_use"]
    results = [{"type": "tool_result", "tool_use_id": call.id, "content": RESULT} for call in calls]
    history += [{"role": "assistant", "content": blocks}, {"role": "user", "content": results}]
    return "".join(b.text for b in blocks if b.type == "text"), [(call.name, call.input) for call in calls]


@pytest.fixture(params=[with_ollama, with_completions, with_responses, with_anthropic])
def turn(request):
    return request.param


def question():
    return [{"role": "user", "content": "Weather in Oslo?"}]


def test_a_round(ollama, proxy, turn, stream):
    leak = Reply(f"Checking.\n{LEAK}", thinking="Hm.")
    ollama.script(leak, leak, "It is cold.")
    assert turn(ollama.url, stream, question()) == (leak.text, [])
    history = question()
    assert turn(proxy.url, stream, history) == ("Checking.\n", [OSLO])
    assert turn(proxy.url, stream, history) == ("It is cold.", [])
    assert RESULT.encode() in ollama.chats[-1].raw


def test_keep_alives_and_a_second_try_go_unnoticed(ollama, proxies, turn):
    ollama.script(Reply(status=500, error="EOF", pause=1.3), Reply(LEAK, thinking="Hm."))
    assert turn(proxies(toolfix_keepalive=1).url, True, question()) == ("", [OSLO])


def test_the_client_raises_when_ollama_dies(ollama, proxy, turn, stream):
    ollama.script(Reply(LEAK[:30], ends="die"))
    with pytest.raises((ollama_sdk.ResponseError, openai.APIError, anthropic.APIError), match="broke"):
        turn(proxy.url, stream, question())
