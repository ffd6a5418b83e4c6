"""Finds the calls that keep giving the same result."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from toolfix.core.message import Call, Message

ROUNDS = 3
LONGEST_CYCLE = 3

# Claude Code sends its own remarks as the user's, beside the results.
_REMARK = "<system-reminder>", "</system-reminder>"


@dataclass(frozen=True, slots=True)
class Step:
    call: Call
    result: object


def looping_calls(history: Sequence[Message]) -> tuple[Call, ...]:
    """The calls of the cycle that the history ends in, if it has gone round three times."""
    turns = _turns(list(takewhile(_is_not_the_users, reversed(history)))[::-1])
    steps = [step for turn in turns for step in turn]
    # A batch that is repeated whole is one cycle, however long it is.
    for length in (*range(1, LONGEST_CYCLE + 1), *map(len, turns[-1:])):
        if len(steps) >= ROUNDS * length and steps[-ROUNDS * length :] == steps[-length:] * ROUNDS:
            return tuple(step.call for step in steps[-length:])
    return ()


def _is_not_the_users(message: Message) -> bool:
    text = message.text.strip()
    return message.role != "user" or (text.startswith(_REMARK[0]) and text.endswith(_REMARK[1]))


def _turns(messages: list[Message]) -> list[list[Step]]:
    turns: list[tuple[Message, list[Message]]] = []
    for message in messages:
        if message.calls:
            turns.append((message, []))
        elif message.role == "tool" and turns:
            turns[-1][1].append(message)
    return [_steps(*turn) for turn in turns]


def _steps(calling: Message, results: list[Message]) -> list[Step]:
    by_id = {call_id: result for result in results for call_id in result.call_ids}
    if len(by_id) == len(results) == len(calling.calls) and by_id.keys() == set(calling.call_ids):
        results = [by_id[call_id] for call_id in calling.call_ids]
    outcomes: list[object] = [(result.text, result.images) for result in results]
    # A result that is missing is like no other.
    outcomes += [object() for _ in calling.calls[len(results) :]]
    return list(map(Step, calling.calls, outcomes))
