"""Rewrites a conversation for a turn without `tools`: templates mangle or drop calls and results."""

from dataclasses import replace
from itertools import groupby

from toolfix.constrain import prompt
from toolfix.core import envelope
from toolfix.core.message import Message

_SYSTEM_ROLES = ("system", "developer")


def rewrite(
    history: list[Message], instructions: str, own_system: str, *, wraps_answers: bool
) -> list[Message]:
    """`own_system` is the Modelfile's prompt, which any system message would displace."""
    system = [message.text for message in history if message.role in _SYSTEM_ROLES] or [own_system]
    # Some templates show a system message only if it is the first.
    text = "\n\n".join(filter(None, [*system, instructions]))
    rewritten = [Message("system", text)] if text else []
    names: dict[str, str] = {}
    called: list[str] = []
    turns = (message for message in history if message.role not in _SYSTEM_ROLES)
    for role, group in groupby(turns, key=lambda message: message.role):
        if role == "tool":
            rewritten.append(_results(list(group), names, called, invite=bool(instructions)))
        elif role == "assistant":
            messages = list(group)
            rewritten += (_assistant(message, bool(instructions), wraps_answers) for message in messages)
            pairs = [
                pair for message in messages for pair in zip(message.call_ids, message.calls, strict=False)
            ]
            names |= {call_id: call.name for call_id, call in pairs if call_id}
            called = [call.name for _, call in pairs]
        else:
            rewritten += group
    return rewritten


def _assistant(message: Message, may_call: bool, wraps_answers: bool) -> Message:
    if message.calls:
        calls = envelope.of_calls(message.calls) if may_call else prompt.plain_calls(message.calls)
        text = f"{message.text}\n{calls}" if message.text.strip() else calls
    elif wraps_answers:
        text = envelope.of_answer(message.text)
    else:
        return message
    return replace(message, text=text, calls=(), source=None)


def _results(results: list[Message], names: dict[str, str], called: list[str], *, invite: bool) -> Message:
    texts = []
    for position, message in enumerate(results):
        # Some clients send neither ids nor names, only the order.
        by_position = called[position] if position < len(called) else ""
        name = message.tool_name or names.get("".join(message.call_ids), by_position)
        texts.append(prompt.result(name, message.text))
    images = tuple(image for message in results for image in message.images)
    return Message("user", "\n\n".join([*texts, prompt.AFTER_RESULTS] if invite else texts), images)
