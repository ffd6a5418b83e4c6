"""The envelope: the two JSON objects that a model may reply with in a constrained turn."""

from collections.abc import Iterable

from toolfix.core.message import Call
from toolfix.core.wire_json import Json, readable

ACTION = "action"
ANSWER, TEXT = "answer", "text"
VALUE = "value"  # in place of the text, where the client has a format of its own
CALL, CALLS = "call", "tool_calls"

# The format of a call that came in an envelope.
FORMAT = "envelope"


def of_answer(text: str) -> str:
    return readable({ACTION: ANSWER, TEXT: text})


def of_calls(calls: Iterable[Call]) -> str:
    listed = [{"name": call.name, "arguments": call.arguments} for call in calls]
    return readable({ACTION: CALL, CALLS: listed})


def is_one(value: Json) -> bool:
    return (value.get(ACTION), *value.keys() - {ACTION}) in ((ANSWER, TEXT), (CALL, CALLS))
