"""Puts a probe to the model, and judges its replies."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from toolfix.cli.check.probes import Probe, Step
from toolfix.core.wire_json import Json, readable
from toolfix.dialects.common import error_text, read_calls
from toolfix.recover.scanner import recover_calls

ERROR = "error"
_OPTIONS = {"temperature": 0, "num_predict": 1024}


@dataclass(frozen=True, slots=True)
class Outcome:
    problem: str | None = None
    got: str = ""  # what came in place of the right reply
    leaked_as: str | None = None


async def ask(chat: Callable[[Json], Awaitable[Json]], model: str, probe: Probe) -> Outcome:
    body = {"model": model, "tools": probe.tools, "tool_choice": probe.tool_choice, "options": _OPTIONS}
    messages = list(probe.messages)
    for number, step in enumerate(probe.steps, 1):
        reply = await chat(body | {"messages": messages, "stream": False})
        if (outcome := _judge(reply, step, probe.tools)).problem:
            has_steps = len(probe.steps) > 1
            return replace(outcome, problem=f"step {number}: {outcome.problem}") if has_steps else outcome
        results = ({"role": "tool", "tool_name": call.tool, "content": call.result} for call in step.calls)
        messages += [reply["message"], *results]
    return Outcome()


def _judge(reply: Json, step: Step, tools: list[Json]) -> Outcome:
    if error := error_text(reply):
        return Outcome("refuses tools") if "does not support tools" in error else Outcome(ERROR, error)
    message = reply.get("message") or {}
    text, calls = message.get("content") or "", read_calls(message)
    if not calls and (leaked := recover_calls(text, tools).calls):
        return Outcome("call as text", leaked_as=leaked[0].format)
    if not (problem := step.problem(text, calls)):
        return Outcome()
    return Outcome(problem, ", ".join(f"{call.name} {readable(call.arguments)}" for call in calls) or text)
