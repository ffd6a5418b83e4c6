"""MiniMax M3: `<invoke>` with a tag for each key at every depth, and one token before every tag."""

from typing import Any

import regex

from toolfix.core.wire_json import Json
from toolfix.literals.cursor import NAME, Parse
from toolfix.literals.failures import NotACall, Untyped
from toolfix.literals.readers import MAX_DEPTH, add_member
from toolfix.recover.formats.format import Format, Reading, named

_TOKEN = r"\]<\]minimax\[>\["
_HEAD = rf'{_TOKEN}<invoke name="({NAME})">'
_TAG = regex.compile(rf"{_TOKEN}<(/?)([^<>\n]{{1,128}})>")


def _read_element(reading: Reading, name: str, depth: int) -> Parse[Any]:
    text: list[str] = []
    children = []
    while depth < MAX_DEPTH and (tag := (yield from reading.cursor.skip_to(_TAG, text))):
        reading.cursor.advance(len(tag[0]))
        if not tag[1]:
            children.append((tag[2], (yield from _read_element(reading, tag[2], depth + 1))))
        elif tag[2] != name or ((children or not depth) and "".join(text).strip()):
            break
        elif depth and not children:
            return Untyped("".join(text))
        elif depth and all(key == "item" for key, _ in children):
            return [value for _, value in children]
        else:
            members: Json = {}
            for key, value in children:
                add_member(members, key, value)
            return members
    raise NotACall("its markup is malformed")


FORMAT = Format(
    "minimax_m3",
    wrappers=(f"{_TOKEN}<tool_call>",),
    forms=(named(_HEAD, lambda reading, name: _read_element(reading, "invoke", 0)),),
    closers=(f"{_TOKEN}</tool_call>",),
    value_tags=((rf"{_TOKEN}<(?!tool_call>)\w{{1,128}}>", rf"{_TOKEN}</(?!tool_call>|invoke>)\w{{1,128}}>"),),
)
