"""Llama 3 and 4: `<|python_tag|>` before JSON or Python, and `<function=NAME>{...}</function>`."""

from toolfix.core.message import Call
from toolfix.literals.cursor import GAP, Parse
from toolfix.recover.formats.format import Form, Format, Reading
from toolfix.recover.formats.qwen_xml import FUNCTION


def read(reading: Reading) -> Parse[list[Call]]:
    name = reading.name((yield from reading.expect(FUNCTION))[1])
    return [Call(name, (yield from reading.json_arguments()))]


FORMAT = Format(
    "llama",
    wrappers=(r"<\|python_(?:tag|start)\|>",),
    forms=(Form(FUNCTION.pattern + GAP + r"\{", read),),
    closers=("</function>", r"<\|python_end\|>"),
    turn_ends=(r"<\|(?:eo[mt](?:_id)?|end_of_text)\|>",),
    turn_starts=(r"<\|(?:start_header_id|header_start)\|>",),
)
