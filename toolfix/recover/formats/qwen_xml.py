"""Qwen3-Coder, Qwen3.5, Nemotron, Seed: `<function=NAME><parameter=KEY>value</parameter></function>`."""

import regex

from toolfix.core.call import Call
from toolfix.recover.call import Untyped
from toolfix.recover.cursor import GAP, NAME, Match, Parse
from toolfix.recover.formats.elements import Elements
from toolfix.recover.formats.format import Form, Format, Reading


def _decode(_: Match, text: str) -> Untyped:
    """The template puts one line end on each side of a value."""
    line_end = "\r\n" if text.startswith("\r\n") else "\n"
    return Untyped(text.removeprefix(line_end).removesuffix(line_end))


FUNCTION = regex.compile(rf'<function="?({NAME})"?>')
_ARGUMENTS = Elements(
    call=FUNCTION.pattern,
    opener=r'<parameter="?(?P<key>[^<>"\n]{1,128})"?>',
    closer="</parameter>",
    end="</function>",
    decode=_decode,
)


def read(reading: Reading) -> Parse[list[Call]]:
    name = (yield from reading.expect(FUNCTION))[1]
    return [Call(name, (yield from _ARGUMENTS.read(reading, name)))]


FORMAT = Format(
    "qwen_xml",
    wrappers=("<seed:tool_call>",),
    forms=(Form(FUNCTION.pattern + GAP + "<", read),),
    closers=("</seed:tool_call>",),
    turn_ends=("<seed:eos>",),
    reasoning=(("<seed:think>", "</seed:think>"),),
    value_closers=("</parameter>",),
)
