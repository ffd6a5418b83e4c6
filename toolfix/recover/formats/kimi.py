"""Kimi K2 (`functions.NAME:0` and JSON) and K3 (elements made of `<|open|>`, `<|sep|>` and `<|close|>`)."""

import regex

from toolfix.core.message import Call
from toolfix.core.wire_json import Json
from toolfix.literals.cursor import GAP, NAME, Parse
from toolfix.recover.formats.elements import Elements
from toolfix.recover.formats.format import Form, Format, Reading, named
from toolfix.recover.formats.invoke_xml import typed_value


def _open(element: str) -> str:
    return rf"<\|open\|>{element}<\|sep\|>"


def _close(element: str) -> str:
    return rf"<\|close\|>{element}<\|sep\|>"


_K2_HEAD = regex.compile(rf"<\|tool_call_begin\|>{GAP}({NAME}){GAP}<\|tool_call_argument_begin\|>")
_K2_NO_ARGUMENTS = regex.compile(GAP + r"<\|tool_call_end\|>")
_K3_HEAD = _open(rf'call tool="({NAME})"(?: index="\d{{1,6}}")?')
_K3_JSON = regex.compile(GAP + _open('json(?: type="object")?'))
_K3_ARGUMENTS = Elements(
    call=_K3_HEAD,
    opener=_open(r'argument key="(?P<key>[^"\n]{1,128})" type="(?P<type>\w{1,16})"'),
    closer=_close("argument"),
    end=_close("call"),
    decode=lambda opener, text: typed_value(text, opener["type"] == "string"),
)


def read_k2(reading: Reading) -> Parse[list[Call]]:
    name = reading.name(regex.sub(r"^functions\.|:\d+$", "", (yield from reading.expect(_K2_HEAD))[1]))
    if (yield from reading.cursor.sees(_K2_NO_ARGUMENTS)):
        return [Call(name, {})]
    return [Call(name, (yield from reading.json_arguments()))]


def _read_k3_arguments(reading: Reading, name: str) -> Parse[Json]:
    if (yield from reading.cursor.take(_K3_JSON)):
        return (yield from reading.json_arguments())
    arguments = yield from _K3_ARGUMENTS.read(reading, name)
    return {key.replace("&quot;", '"').replace("&amp;", "&"): value for key, value in arguments.items()}


FORMAT = Format(
    "kimi",
    # K3 closes its answer, often an empty one, before it opens the calls.
    wrappers=(
        r"<\|tool_calls?_section_begin\|>",
        f"(?:(?:{_open('response')})?{_close('response')})?{_open('tools')}",
    ),
    forms=(Form(_K2_HEAD.pattern, read_k2), named(_K3_HEAD, _read_k3_arguments)),
    closers=(
        r"<\|(?:tool_call_end|tool_calls?_section_end)\|>",
        _close("(?:json|call|tools|message)"),
    ),
    headers=(r"<\|im_assistant\|>assistant<\|im_middle\|>",),
    turn_ends=(r"<\|end_of_msg\|>",),
    turn_starts=(r"<\|im_(?:system|user|assistant)\|>",),
    reasoning=(("◁think▷", "◁/think▷"), (_open("think"), _close("think"))),
    value_tags=(_K3_ARGUMENTS.value_tags,),
)
