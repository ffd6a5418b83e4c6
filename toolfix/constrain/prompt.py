"""Every word that toolfix says to a model. Changes here are measured with tests/bench/accuracy.py."""

from toolfix.core import envelope
from toolfix.core.call import Call
from toolfix.core.tool import Tool, ToolChoice
from toolfix.wire_json import readable

_ANSWER = envelope.of_answer("your reply to the user")
_CALL = envelope.of_calls([Call("function_name", {"argument": "value"})])
_CALLS = _CALL.replace("}]", "}, ...]")

AFTER_RESULTS = (
    "If a step of my request is still to be done, call the function for it. "
    "Otherwise answer my question in a full sentence."
)


def describe_tools(tools: list[Tool]) -> str:
    lines = []
    for tool in tools:
        parameters = {key: part for key, part in tool.schema.items() if key != "$schema"}
        lines.append(readable({"name": tool.name, "description": tool.description, "parameters": parameters}))
    return "\n".join(lines)


def instructions(described_tools: str, choice: ToolChoice, *, wraps_answers: bool, wary: bool) -> str:
    """`wary` leans towards answering: after a call to an invented tool, a real one is likely wrong too."""
    count = "one call for each thing that is asked" if choice.parallel else "one call only"
    call = _CALLS if choice.parallel else _CALL
    answer = f"reply:\n{_ANSWER}" if wraps_answers else "reply to the user directly."
    if choice.mode == "required":
        form = f"You must call a function now. Reply in this form, with {count}:\n{call}"
    elif wary:
        form = (
            "First decide whether one of these functions does exactly what the user asks.\n"
            f"If none does, or you already have what you need, {answer}\n"
            f"If one does, reply:\n{_CALL}\nMake {count}."
        )
    else:
        form = (
            "First decide whether a function fits the user's request.\n"
            f"If none fits, {answer}\n"
            f"If one fits, do not answer yourself. Call it, with {count}:\n{call}"
        )
    return f"You can call these functions:\n{described_tools}\n\n{form}"


def plain_calls(calls: tuple[Call, ...]) -> str:
    return "\n".join(f"I called {call.name} with {readable(call.arguments)}." for call in calls)


def result(tool_name: str, text: str) -> str:
    return f"Result of {tool_name or 'the tool'}:\n{text}"


def correction(complaint: str, choice: ToolChoice, *, names_real_tool: bool) -> str:
    if choice.mode == "required":
        return f"{complaint} Reply again, with a valid call."
    if names_real_tool:
        return f"{complaint} Make the call again, corrected."
    return f"{complaint} Reply again. Call a tool only if it does exactly what was asked; otherwise answer."
