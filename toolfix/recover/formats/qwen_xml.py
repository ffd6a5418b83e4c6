"""Qwen3-Coder, Qwen3.5, Nemotron, Seed: `<function=NAME><parameter=KEY>value</parameter></function>`."""

import regex

from toolfix.core.message import Call
from toolfix.literals.cursor import GAP, NAME, Parse
from toolfix.recover.formats.elements import Elements, on_its_own_lines
from toolfix.recover.formats.format import Form, Format, Reading

FUNCTION = regex.compile(rf'<function="?({NAME})"?>')
_ARGUMENTS = Elements(
    call=FUNCTION.pattern,
    opener=r'<parameter="?(?P<key>[^<>"\n]{1,128})"?>',
    closer="</parameter>",
    end="</function>",
    decode=lambda _, text: on_its_own_lines(text),
)


def read(reading: Reading) -> Parse[list[Call]]:
    name = reading.name((yield from reading.expect(FUNCTION))[1])
    return [Call(name, (yield from _ARGUMENTS.read(reading, name)))]


FORMAT = Format(
    "qwen_xml",
    wrappers=("<seed:tool_call>",),
    forms=(Form(FUNCTION.pattern + GAP + "<", read),),
    closers=("</seed:tool_call>",),
    turn_ends=("<seed:eos>",),
    turn_starts=("<seed:bos>",),
    reasoning=(("<seed:think>", "</seed:think>"),),
    value_tags=(_ARGUMENTS.value_tags,),
)
