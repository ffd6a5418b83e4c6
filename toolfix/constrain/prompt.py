"""Every word that toolfix says to a model. Changes here are measured with tests/bench/accuracy.py."""

from toolfix.dialects.neutral import ToolChoice
from toolfix.recover.call import Call
from toolfix.recover.tools import Tool
from toolfix.wire_json import readable

_ANSWER = '{"action": "answer", "text": "your reply to the user"}'
_CALL = '{"action": "call", "tool_calls": [{"name": "tool_name", "arguments": {"argument": "value"}}]}'

AFTER_RESULTS = (
    "Now answer the user in a sentence, using the result. Call a tool only if something is missing."
)


def describe_tools(tools: list[Tool]) -> str:
    lines = []
    for tool in tools:
        parameters = {key: part for key, part in tool.schema.items() if key != "$schema"}
        lines.append(readable({"name": tool.name, "description": tool.description, "parameters": parameters}))
    return "\n".join(lines)


def instructions(described_tools: str, choice: ToolChoice, *, wraps_answers: bool) -> str:
    count = "Make one call for each thing that is asked." if choice.parallel else "Make only one call."
    if choice.mode == "required":
        form = f"You must call a tool now. Reply with JSON in this form:\n{_CALL}\n{count}"
    else:
        answer = f"reply:\n{_ANSWER}" if wraps_answers else "reply to the user directly."
        form = (
            "First decide whether one of these tools does exactly what the user asks.\n"
            f"If none does, or you already have what you need, {answer}\n"
            f"If one does, reply:\n{_CALL}\n{count}"
        )
    return f"You have these tools:\n{described_tools}\n\n{form}"


def answer_envelope(text: str) -> str:
    return readable({"action": "answer", "text": text})


def call_envelope(calls: tuple[Call, ...]) -> str:
    listed = [{"name": call.name, "arguments": call.arguments} for call in calls]
    return readable({"action": "call", "tool_calls": listed})


def plain_calls(calls: tuple[Call, ...]) -> str:
    return "\n".join(f"I called {call.name} with {readable(call.arguments)}." for call in calls)


def result(tool_name: str, text: str) -> str:
    return f"Result of {tool_name or 'the tool'}:\n{text}"


def correction(complaint: str, choice: ToolChoice) -> str:
    if choice.mode == "required":
        return f"{complaint} Reply again, with a valid tool call."
    return f"{complaint} Reply again. Call a tool only if it does exactly what was asked; otherwise answer."
