"""Rewrites a conversation for a turn without `tools`: templates mangle or drop calls and results."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, takewhile
from operator import attrgetter

from toolfix.constrain import prompt
from toolfix.core import envelope
from toolfix.core.message import Message

_SYSTEM_ROLES = ("system", "developer")
_ROLE = attrgetter("role")


def rewrite(
    history: list[Message], instructions: str, own_system: str, *, wraps_answers: bool
) -> list[Message]:
    """`own_system` is the Modelfile's prompt, which any system message would displace."""
    leading = list(takewhile(lambda message: message.role in _SYSTEM_ROLES, history))
    opening = [
        Message("system"),
        *(leading or [Message("system", own_system)]),
        Message("system", instructions),
    ]
    system = Message.joined(opening)
    plain = _plain_messages(history[len(leading) :], bool(instructions), wraps_answers)
    # Many templates raise an error unless the user and the assistant take turns.
    turns = [Message.joined(list(same_role)) for _, same_role in groupby(plain, key=_ROLE)]
    return [system, *turns] if system.text or system.images else turns


def _plain_messages(history: list[Message], may_call: bool, wraps_answers: bool) -> Iterator[Message]:
    last_turn = Message("assistant")
    for role, messages in groupby(history, key=_ROLE):
        if role == "assistant":
            last_turn = Message.joined(list(messages))
            yield _assistant(last_turn, may_call, wraps_answers)
        elif role == "tool":
            yield _results(list(messages), last_turn, may_call)
        elif role in _SYSTEM_ROLES:
            # Templates move a later system message to the top, which loses the prompt cache, or refuse it.
            yield from (replace(message, role="user", source=None) for message in messages)
        else:
            yield from messages


def _assistant(message: Message, may_call: bool, wraps_answers: bool) -> Message:
    if message.calls:
        calls = envelope.of_calls(message.calls) if may_call else prompt.plain_calls(message.calls)
        text = f"{message.text}\n{calls}" if message.text.strip() else calls
    elif wraps_answers:
        text = envelope.of_answer(message.text)
    else:
        return message
    return replace(message, text=text, calls=(), source=None)


def _results(results: list[Message], turn: Message, may_call: bool) -> Message:
    by_id = {call_id: call.name for call_id, call in zip(turn.call_ids, turn.calls, strict=False) if call_id}
    texts = []
    for position, message in enumerate(results):
        # Some clients send neither ids nor names, only the order.
        by_position = turn.calls[position].name if position < len(turn.calls) else ""
        name = message.tool_name or by_id.get("".join(message.call_ids), by_position)
        texts.append(prompt.result(name, message.text))
    images = tuple(image for message in results for image in message.images)
    return Message("user", "\n\n".join([*texts, prompt.AFTER_RESULTS] if may_call else texts), images)
