"""Every word that toolfix says to a model. Changes here are measured with tests/bench/agent.py."""

from toolfix.core import envelope
from toolfix.core.fault import Fault, Question
from toolfix.core.message import Call
from toolfix.core.tool import Tool, ToolChoice
from toolfix.core.wire_json import Json, readable

_ANSWER = envelope.of_answer("your reply to the user")
_CALL = envelope.of_calls([Call("function_name", {"argument": "value"})])
_CALLS = _CALL.replace("}]", "}, ...]")
# A looping model copies any example: shown a call it calls again, and shown an answer it gives that one.
_INSTEAD = (
    f'If a different call is needed, make it with "{envelope.ACTION}": "{envelope.CALL}". '
    f'Otherwise use "{envelope.ACTION}": "{envelope.ANSWER}", '
    f'and tell me in "{envelope.TEXT}" what you found or did.'
)
_INSTEAD_UNWRAPPED = "If a different call is needed, make it. Otherwise tell me what you found or did."

NO_REPLY = "(no reply)"


def _describe(tool: Tool) -> str:
    parameters = {key: part for key, part in tool.schema.items() if key != "$schema"}
    return readable({"name": tool.name, "description": tool.description, "parameters": parameters})


def _how_to_answer(wraps_answers: bool, schema: Json | None = None) -> str:
    if schema:
        form = readable({envelope.ACTION: envelope.ANSWER, envelope.VALUE: "your answer"})
        return f"reply with a value in the schema {readable(schema)}:\n{form}"
    return f"reply:\n{_ANSWER}" if wraps_answers else "reply to the user directly."


def instructions(
    tools: list[Tool], choice: ToolChoice, *, wraps_answers: bool, schema: Json | None = None
) -> str:
    """`schema` is that of the client's own format, if an answer has to be in it."""
    count = "one call for each thing that is asked" if choice.parallel else "one call only"
    call = _CALLS if choice.parallel else _CALL
    if choice.mode == "required":
        form = f"You must call a function now. Reply in this form, with {count}:\n{call}"
    else:
        form = (
            "First decide whether a function fits the user's request.\n"
            f"If none fits, {_how_to_answer(wraps_answers, schema)}\n"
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


def correction(fault: Fault, choice: ToolChoice, *, wraps_answers: bool) -> str:
    if fault.question is Question.WHETHER:
        # Naming the tool would lead a small model to call it.
        return "No tool was run. If my request needs one, call it now. Otherwise just say OK."
    if fault.question is Question.HOW:
        again = "Write the same call again, with every quote and backslash escaped:"
        return f"{fault.complaint} {again}\n{_CALL}"
    if fault.question is Question.INSTEAD and choice.mode != "required":
        return f"{fault.complaint} Do not repeat it. {_INSTEAD if wraps_answers else _INSTEAD_UNWRAPPED}"
    if choice.mode == "required":
        return f"{fault.complaint} Reply again, with a valid call:\n{_CALL}"
    if fault.called:
        return f"{fault.complaint} Make the call again, corrected, in this form:\n{_CALL}"
    # After a call to an invented tool, a real one is likely wrong too, so this leans towards answering.
    return (
        f"{fault.complaint} If no function does exactly what was asked, {_how_to_answer(wraps_answers)}\n"
        f"If one does, reply:\n{_CALL}"
    )
