"""MiniCPM 5: `<function name="NAME"><param name="KEY">value</param></function>`."""

import regex

from toolfix.core.message import Call
from toolfix.literals.cursor import GAP, NAME, Parse
from toolfix.recover.formats.elements import Elements
from toolfix.recover.formats.format import Form, Format, Reading

_HEAD = regex.compile(rf"""<function name=["']({NAME})["']>""")
_PARAM = r"""<param name=["'](?P<key>[^<>"'\n]{1,128})["']>"""
_ARGUMENTS = Elements(call=_HEAD.pattern, opener=_PARAM, closer="</param>", end="</function>", has_cdata=True)


def read(reading: Reading) -> Parse[list[Call]]:
    name = reading.name((yield from reading.expect(_HEAD))[1])
    return [Call(name, (yield from _ARGUMENTS.read(reading, name)))]


FORMAT = Format(
    "minicpm",
    forms=(Form(f"{_HEAD.pattern}{GAP}(?:{_PARAM}|</function>)", read),),
    turn_ends=("<tool_sep>",),
    value_tags=(_ARGUMENTS.value_tags,),
)
