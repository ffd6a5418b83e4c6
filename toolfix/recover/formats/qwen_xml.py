"""Qwen3-Coder, Qwen3.5, Nemotron, Seed: `<function=NAME><parameter=KEY>value</parameter></function>`."""

import regex

from toolfix.recover.call import Call, Untyped
from toolfix.recover.cursor import GAP, NAME, Parse
from toolfix.recover.formats.elements import Elements
from toolfix.recover.formats.format import Form, Format, Reading

FUNCTION = regex.compile(rf'<function="?({NAME})"?>')
_ARGUMENTS = Elements(
    call=FUNCTION.pattern,
    opener=r'<parameter="?(?P<key>[^<>"\n]{1,128})"?>',
    closer="</parameter>",
    end="</function>",
    # The template puts one newline on each side of a value.
    decode=lambda _, text: Untyped(text.removeprefix("\n").removesuffix("\n")),
)


def read(reading: Reading) -> Parse[list[Call]]:
    name = (yield from reading.expect(FUNCTION))[1]
    return [Call(name, (yield from _ARGUMENTS.read(reading, name)))]


FORMAT = Format(
    "qwen_xml",
    wrappers=("<seed:tool_call>",),
    forms=(Form(FUNCTION.pattern + GAP + "<", read),),
    closers=("</seed:tool_call>", "<seed:eos>"),
    reasoning=(("<seed:think>", "</seed:think>"),),
    value_closers=("</parameter>",),
)
