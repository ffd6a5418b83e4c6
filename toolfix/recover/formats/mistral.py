"""Mistral: `[TOOL_CALLS]` before a JSON list, or before `NAME[CALL_ID]ID[ARGS]{...}`."""

import regex

from toolfix.core.message import Call
from toolfix.literals.cursor import GAP, NAME, Parse
from toolfix.recover.formats.format import Form, Format, Place, Reading

_HEAD = regex.compile(rf"({NAME}){GAP}(?:\[CALL_ID\][\w-]{{0,64}}{GAP})?(?:\[ARGS\]|(?=\{{))")


def read(reading: Reading) -> Parse[list[Call]]:
    name = reading.name((yield from reading.expect(_HEAD))[1])
    return [Call(name, (yield from reading.json_arguments()))]


FORMAT = Format(
    "mistral",
    wrappers=(r"\[TOOL_CALLS\]",),
    forms=(Form(_HEAD.pattern, read, Place.WRAPPED),),
    after_name=(r"\[(?:ARGS|CALL_ID)\]",),
    closers=(r"\[/TOOL_CALLS\]",),
    turn_ends=("</s>",),
    turn_starts=(r"\[INST\]",),
    reasoning=((r"\[THINK\]", r"\[/THINK\]"),),
    results=((r"\[TOOL_RESULTS?\]", r"\[/TOOL_RESULTS?\]"),),
)
