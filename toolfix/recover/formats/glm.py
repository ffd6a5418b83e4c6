"""GLM: `<tool_call>NAME<arg_key>KEY</arg_key><arg_value>value</arg_value></tool_call>`."""

import regex

from toolfix.core import schemas
from toolfix.core.message import Call
from toolfix.literals.cursor import GAP, NAME, Parse
from toolfix.literals.failures import Unusable
from toolfix.recover.formats.elements import Elements
from toolfix.recover.formats.format import Form, Format, Place, Reading

_HEAD = regex.compile(rf"({NAME})(?={GAP}(?:<arg_key>|</tool_call>))")
_ARGUMENTS = Elements(
    call=rf"<tool_call>{NAME}(?=[\s<])",
    opener=rf"<arg_key>(?P<key>[^<>]{{1,128}})</arg_key>{GAP}<arg_value>",
    closer="</arg_value>",
    end="(?=</tool_call>)",
)


def read(reading: Reading) -> Parse[list[Call]]:
    name = reading.name((yield from reading.expect(_HEAD))[1])
    arguments = yield from _ARGUMENTS.read(reading, name)
    if not arguments and schemas.required(reading.tools.require(name).schema):
        raise Unusable("it has no arguments")
    return [Call(name, arguments)]


FORMAT = Format(
    "glm",
    forms=(Form(_HEAD.pattern, read, Place.WRAPPED),),
    after_name=(f"{GAP}<arg_key>",),
    turn_ends=(r"<\|observation\|>",),
    turn_starts=(r"<\|(?:observation|user|assistant)\|>",),
    value_tags=(_ARGUMENTS.value_tags,),
)
