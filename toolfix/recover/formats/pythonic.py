"""Llama, LFM2 and Olmo: `[name(key="value"), ...]`; inside markup, also without the brackets."""

import regex

from toolfix.core.message import Call
from toolfix.core.wire_json import Json
from toolfix.literals.cursor import GAP, NAME, Parse
from toolfix.literals.failures import NotACall
from toolfix.literals.readers import UNCLOSED, PythonReader, add_member
from toolfix.recover.formats.format import Form, Format, Place, Reading

_CALLEE = regex.compile(rf"({NAME})(?=\()")
_KEYWORD = regex.compile(rf"((?:[\w$.-]|\\_){{1,128}}){GAP}=")
_PRINT = regex.compile(rf"print\({GAP}(?={NAME}\()")


def _read_call(reading: Reading, reader: PythonReader) -> Parse[Call]:
    name = (yield from reading.expect(_CALLEE))[1]
    if not reading.tools.find(name):
        # Gemma's module, and the method of Llama's built-in tools.
        name = name.removeprefix("default_api.").removesuffix(".call")
    reading.name(name)
    return Call(name, (yield from read_arguments(reading, reader)))


def read_arguments(reading: Reading, reader: PythonReader) -> Parse[Json]:
    """In parentheses: keyword arguments, or one object that holds them all."""
    reading.reached_arguments = True
    arguments: Json = {}
    more = yield from reader.open(")")
    if more and (yield from reading.cursor.peek()) == "{":
        arguments = yield from reading.json_arguments()
        more = yield from reader.next_item(")")
    while more:
        if not (keyword := (yield from reading.cursor.take(_KEYWORD))):
            raise NotACall("an argument has no keyword")
        add_member(arguments, keyword[1], (yield from reader.value()))
        more = yield from reader.next_item(")")
    if UNCLOSED in reading.repairs:
        raise NotACall("a bracket is not closed")
    return arguments


def read_list(reading: Reading) -> Parse[list[Call]]:
    reader = PythonReader(reading.cursor, reading.repairs)
    calls = []
    more = yield from reader.open("]")
    while more:
        calls.append((yield from reading.item(_read_call(reading, reader))))
        more = yield from reader.next_item("]")
    return calls


def read_bare(reading: Reading) -> Parse[list[Call]]:
    reader = PythonReader(reading.cursor, reading.repairs)
    printed = yield from reading.cursor.take(_PRINT)
    call = yield from _read_call(reading, reader)
    if printed:
        yield from reader.expect(")")
    return [call]


FORMAT = Format(
    "pythonic",
    wrappers=(r"<\|tool_call_start\|>", "<function_calls>"),
    forms=(
        Form(rf"\[{GAP}{NAME}\(", read_list, Place.LEADING, tagged=False),
        Form(rf"{NAME}\(", read_bare, Place.WRAPPED, tagged=False),
    ),
    closers=(r"<\|tool_call_end\|>", "</function_calls>"),
)
