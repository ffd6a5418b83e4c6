"""Requests in the shapes that agents send and templates refuse. Each word in them is a marker, like w7w."""

import json
from itertools import count

from tests.support.client import request_for
from tests.support.wire import CHAT, MESSAGES, RESPONSES

TEXT = {"type": "string"}
# A letter is a message: system, developer, user or assistant. `c12` makes two calls, and `r1` answers one.
# `t1` is a call with text beside it. Call 9 alone has an id of nine letters and digits.
HISTORIES = {
    "plain": "s u",
    "one round": "s u c9 r9",
    "text beside a call": "s u t9 r9",
    "two system messages": "s s u",
    "developer": "s d u",
    "developer alone": "d u",
    "late system": "s u a s u",
    "system last": "s u s",
    "system after a result": "s u c9 r9 s",
    "system before a result": "s u c9 s r9",
    "no user": "s",
    "no user, but a round": "s c9 r9",
    "user after a result": "s u c9 r9 u",
    "unanswered call": "s u c9 u",
    "two users": "s u u",
    "two assistants": "s u a a u",
    "greeting": "s a u",
    "long ids": "s u c1 r1 a u",
    "several calls": "s u c12 r1 r2 a u",
    "several calls, one answered": "s u c12 r2 u",
    "result without its call": "s u r9 a u",
    "all at once": "s d a u u c12 r1 r2 s u c3 u r4 a u",
}
PROPERTIES = {
    "array without items": {"type": "array"},
    "pattern without anchors": {"type": "object", "properties": {"code": TEXT | {"pattern": "[a-z]+"}}},
    "pattern with escapes": {"type": "object", "properties": {"code": TEXT | {"pattern": r"^\S+\.(?=\w)$"}}},
    "large maxLength": {"type": "object", "properties": {"code": TEXT | {"maxLength": 2000}}},
    "broken reference": {"$ref": "#/$defs/missing"},
}
SHAPES = [*HISTORIES, *PROPERTIES]
_ROLES = {"s": "system", "d": "developer", "u": "user", "a": "assistant"}


def tool_with(extra):
    parameters = {"type": "object", "properties": {"city": TEXT, "extra": extra}, "required": ["city"]}
    return {
        "type": "function",
        "function": {"name": "look", "description": "Looks.", "parameters": parameters},
    }


def request_in(shape, route, *, has_tools=True, **more):
    """`shape` is one of SHAPES, or a history in their notation."""
    words = (f"w{number}w" for number in count())
    steps = ("s u" if shape in PROPERTIES else HISTORIES.get(shape, shape)).split()
    history = [item for step in steps for item in _items(step, route, words)]
    tools = [tool_with(PROPERTIES.get(shape, TEXT))] if has_tools else []
    return request_for(route, tools, **more) | {"input" if route == RESPONSES else "messages": history}


def _items(step, route, words):
    kind, ids = step[0], ["abcdefgh9" if digit == "9" else f"call_long_{digit}" for digit in step[1:]]
    if kind in _ROLES:
        return [_message(route, _ROLES[kind], next(words))]
    if kind == "r":
        return [_result(route, ids[0], next(words))]
    text = next(words) if kind == "t" else ""
    calls = [_call(route, call_id, {"city": next(words)}) for call_id in ids]
    if route == RESPONSES:
        return [_message(route, "assistant", text)] * bool(text) + calls
    if route == MESSAGES:
        return [_message(route, "assistant", [{"type": "text", "text": text}] * bool(text) + calls)]
    return [_message(route, "assistant", text) | {"tool_calls": calls}]


def _message(route, role, content):
    return {"role": role, "content": content} | ({"type": "message"} if route == RESPONSES else {})


def _call(route, call_id, arguments):
    function = {"name": "look", "arguments": arguments if route == CHAT else json.dumps(arguments)}
    if route == MESSAGES:
        return {"type": "tool_use", "id": call_id, "name": "look", "input": arguments}
    if route == RESPONSES:
        return {"type": "function_call", "call_id": call_id, **function}
    return {"id": call_id, "type": "function", "function": function}


def _result(route, call_id, text):
    if route == MESSAGES:
        return {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call_id, "content": text}]}
    if route == RESPONSES:
        return {"type": "function_call_output", "call_id": call_id, "output": text}
    return {"role": "tool", "tool_call_id": call_id, "content": text}
