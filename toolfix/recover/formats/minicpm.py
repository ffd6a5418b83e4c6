"""MiniCPM: `<function name="NAME"><param name="KEY">value</param></function>`."""

import regex

from toolfix.core.call import Call
from toolfix.recover.call import Untyped
from toolfix.recover.cursor import GAP, NAME, Match, Parse
from toolfix.recover.formats.elements import Elements
from toolfix.recover.formats.format import Form, Format, Reading

_HEAD = regex.compile(rf'<function name="({NAME})">')
_CDATA = regex.compile(r"\s*<!\[CDATA\[(.*)\]\]>\s*", regex.DOTALL)


def _decode(_: Match, text: str) -> Untyped:
    return Untyped(wrapped[1] if (wrapped := _CDATA.fullmatch(text)) else text)


_ARGUMENTS = Elements(
    call=_HEAD.pattern,
    opener=r'<param name="(?P<key>[^<>"\n]{1,128})">',
    closer="</param>",
    end="</function>",
    decode=_decode,
)


def read(reading: Reading) -> Parse[list[Call]]:
    name = reading.name((yield from reading.expect(_HEAD))[1])
    return [Call(name, (yield from _ARGUMENTS.read(reading, name)))]


FORMAT = Format(
    "minicpm",
    forms=(Form(rf'{_HEAD.pattern}{GAP}(?:<param name="[^<>"\n]{{1,128}}">|</function>)', read),),
    value_tags=(_ARGUMENTS.value_tags,),
)
