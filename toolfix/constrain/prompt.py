"""Every word that toolfix says to a model. Changes here are measured with tests/bench/agent.py."""

from toolfix.core import envelope
from toolfix.core.call import Call
from toolfix.core.fault import Fault
from toolfix.core.tool import Tool, ToolChoice
from toolfix.wire_json import readable

_ANSWER = envelope.of_answer("your reply to the user")
_CALL = envelope.of_calls([Call("function_name", {"argument": "value"})])
_CALLS = _CALL.replace("}]", "}, ...]")

NO_REPLY = "(no reply)"
AFTER_RESULTS = (
    "If a step of my request is still to be done, call the function for it. "
    "Otherwise answer my question in a full sentence."
)


def _describe(tool: Tool) -> str:
    parameters = {key: part for key, part in tool.schema.items() if key != "$schema"}
    return readable({"name": tool.name, "description": tool.description, "parameters": parameters})


def _how_to_answer(wraps_answers: bool) -> str:
    return f"reply:\n{_ANSWER}" if wraps_answers else "reply to the user directly."


def instructions(tools: list[Tool], choice: ToolChoice, *, wraps_answers: bool) -> str:
    count = "one call for each thing that is asked" if choice.parallel else "one call only"
    call = _CALLS if choice.parallel else _CALL
    if choice.mode == "required":
        form = f"You must call a function now. Reply in this form, with {count}:\n{call}"
    else:
        form = (
            "First decide whether a function fits the user's request.\n"
            f"If none fits, {_how_to_answer(wraps_answers)}\n"
            f"If one fits, do not answer yourself. Call it, with {count}:\n{call}"
        )
    return "\n".join(["You can call these functions:", *map(_describe, tools), "", form])


def plain_calls(calls: tuple[Call, ...]) -> str:
    return "\n".join(f"I called {call.name} with {readable(call.arguments)}." for call in calls)


def result(tool_name: str, text: str) -> str:
    return f"Result of {tool_name or 'the tool'}:\n{text}"


def correction(fault: Fault, choice: ToolChoice, *, wraps_answers: bool) -> str:
    if choice.mode == "required":
        return f"{fault.complaint} Reply again, with a valid call:\n{_CALL}"
    if fault.called:
        return f"{fault.complaint} Make the call again, corrected, in this form:\n{_CALL}"
    # After a call to an invented tool, a real one is likely wrong too, so this leans towards answering.
    return (
        f"{fault.complaint} If no function does exactly what was asked, {_how_to_answer(wraps_answers)}\n"
        f"If one does, reply:\n{_CALL}"
    )
