"""The prompt of a constrained turn. Measure a change to it with the `agent` benchmark."""

from toolfix.core import envelope
from toolfix.core.message import Call
from toolfix.core.tool import Tool, ToolChoice
from toolfix.core.wire_json import Json, readable

_ANSWER = envelope.of_answer("your reply to the user")
CALL_FORM = envelope.of_calls([Call("function_name", {"argument": "value"})])
_CALLS = CALL_FORM.replace("}]", "}, ...]")


def _describe(tool: Tool) -> str:
    parameters = {key: part for key, part in tool.schema.items() if key != "$schema"}
    return readable({"name": tool.name, "description": tool.description, "parameters": parameters})


def how_to_answer(wraps_answers: bool, schema: Json | None = None) -> str:
    if schema:
        form = readable({envelope.ACTION: envelope.ANSWER, envelope.VALUE: "your answer"})
        return f"reply with a value in the schema {readable(schema)}:\n{form}"
    return f"reply:\n{_ANSWER}" if wraps_answers else "reply to the user directly."


def instructions(
    tools: list[Tool], choice: ToolChoice, *, wraps_answers: bool, schema: Json | None = None
) -> str:
    """`schema` is that of the client's own format, if an answer has to be in it."""
    count = "one call for each thing that is asked" if choice.parallel else "one call only"
    call = _CALLS if choice.parallel else CALL_FORM
    if choice.mode == "required":
        form = f"You must call a function now. Reply in this form, with {count}:\n{call}"
    else:
        form = (
            "First decide whether a function fits the user's request.\n"
            f"If none fits, {how_to_answer(wraps_answers, schema)}\n"
            f"If one fits, do not answer yourself. Call it, with {count}:\n{call}"
        )
    return "\n".join(["You can call these functions:", *map(_describe, tools), "", form])


def plain_calls(calls: tuple[Call, ...]) -> str:
    return "\n".join(f"I called {call.name} with {readable(call.arguments)}." for call in calls)


def tagged_calls(calls: tuple[Call, ...]) -> str:
    return "\n".join(f"<tool_call>\n{call.as_text()}\n</tool_call>" for call in calls)


def result(text: str) -> str:
    # Nothing follows it: told there that it may call again, a small model repeats its call.
    return f"<tool_response>\n{text}\n</tool_response>"
