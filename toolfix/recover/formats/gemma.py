"""Gemma 4 and FunctionGemma (`call:NAME{key:<|"|>text<|"|>}`), and Gemma 3's `tool_code` fence."""

import re
from typing import Any

import regex

from toolfix.core.wire_json import Json
from toolfix.literals.cursor import NAME, Parse
from toolfix.literals.failures import NotACall
from toolfix.literals.readers import JsonReader
from toolfix.recover.formats.format import Format, Place, Reading, named

_HEAD = rf"call:({NAME}) ?(?=\{{)"
_DELIMITER = regex.compile(r'<\|"\|>|<escape>')
_BARE_KEY = re.compile(r"[^\n:,{}\[\]<\"']*")


class _GemmaReader(JsonReader):
    def scalar(self, first: str) -> Parse[Any]:
        if not (opening := (yield from self.cursor.take(_DELIMITER))):
            return (yield from super().scalar(first))
        pieces: list[str] = []
        while closing := (yield from self.cursor.skip_to(_DELIMITER, pieces)):
            self.cursor.advance(len(closing[0]))
            if closing[0] == opening[0]:
                return "".join(pieces)
            pieces.append(closing[0])
        raise NotACall("a string is unfinished")

    def key(self) -> Parse[str]:
        if key := (yield from self.cursor.run(_BARE_KEY)):
            return key.rstrip()
        return str((yield from self.scalar((yield from self.cursor.peek()))))


def _read_arguments(reading: Reading, name: str) -> Parse[Json]:
    arguments = yield from _GemmaReader(reading.cursor, reading.repairs).arguments()
    reading.check_keys(name, arguments)
    return arguments


FORMAT = Format(
    "gemma",
    wrappers=(r"<\|tool_call>", "<start_function_call>"),
    fences=("tool_code", "tool_call"),
    forms=(named(_HEAD, _read_arguments, Place.LEADING),),
    closers=(r"<tool_call\|>", "<end_function_call>"),
    headers=(r"(?:<start_of_turn>|<\|turn>)model",),
    turn_ends=(r"<turn\|>|<\|tool_response>", "<(?:start_function_response|end_of_turn)>"),
    turn_starts=(r"<start_of_turn>|<\|turn>",),
    reasoning=((r"<\|channel>thought", r"<channel\|>"),),
    results=(
        (r"<\|tool_response>", r"<tool_response\|>"),
        ("<start_function_response>", "<end_function_response>"),
    ),
    value_tags=((r'<\|"\|>', r'<\|"\|>'), ("<escape>", "<escape>")),
)
