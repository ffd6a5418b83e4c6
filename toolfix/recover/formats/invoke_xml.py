"""MiniMax M2, Muse and others: `<invoke name="NAME"><parameter name="KEY">value</parameter></invoke>`."""

from contextlib import suppress

import regex

from toolfix.core.message import Call
from toolfix.literals.cursor import GAP, NAME, Match, Parse
from toolfix.literals.failures import NotACall, Untyped
from toolfix.literals.readers import parse_text
from toolfix.recover.formats.elements import Elements
from toolfix.recover.formats.format import Form, Format, Reading

_NAMESPACE = r"(?:[a-z]{1,16}:)?"
_CALLS = r"[a-z]{1,16}:(?:tool_call|function_calls)>"
_MUSE_START = r"<\|start\|>assistant "  # the prompt holds the first of these
_MUSE_RECIPIENT = rf"to={NAME}<\|message\|>(?={GAP}<{_CALLS})"


def typed_value(text: str, is_string: bool) -> object:
    """A value whose markup says whether it is raw text or JSON."""
    if is_string:
        return text
    with suppress(NotACall):
        return parse_text(text)
    return Untyped(text)


def _decode(opener: Match, text: str) -> object:
    return typed_value(text, opener["string"] == "true") if opener["string"] else Untyped(text)


def parameter_tags(prefix: str) -> tuple[str, str]:
    key = r"[\"']?(?P<key>[^<>\"'\n]{1,128}?)[\"']?"
    opener = rf'<{prefix}parameter name={key}(?: string="(?P<string>true|false)"| type="\w{{1,16}}")? ?>'
    return opener, f"</{prefix}parameter>"


def invoke_form(prefix: str) -> Form:
    """The form whose tag names start with `prefix`."""
    head = regex.compile(rf"<{prefix}invoke name=[\"']?({NAME})[\"']? ?(/?)>")
    end = regex.compile(f"</{prefix}invoke>")
    opener, closer = parameter_tags(prefix)
    elements = Elements(call=head.pattern, opener=opener, closer=closer, end=end.pattern, decode=_decode)

    def read(reading: Reading) -> Parse[list[Call]]:
        name, self_closing = (yield from reading.expect(head)).groups()
        reading.name(name)
        if self_closing:
            return [Call(name, {})]
        yield from reading.cursor.spaces()
        if (yield from reading.cursor.peek()) != "{":
            return [Call(name, (yield from elements.read(reading, name)))]
        arguments = yield from reading.json_arguments()
        yield from reading.expect(end)
        return [Call(name, arguments)]

    return Form(rf"<{prefix}invoke name=[\"']?{NAME}[\"']? ?(?:/>|>{GAP}[<{{])", read)


FORMAT = Format(
    "invoke_xml",
    wrappers=(f"<{_CALLS}", _MUSE_START + _MUSE_RECIPIENT),
    forms=(invoke_form(_NAMESPACE),),
    closers=(f"</{_CALLS}", f"</{_NAMESPACE}invoke>"),
    headers=(_MUSE_RECIPIENT,),
    turn_ends=(r"\[e~\[",),
    reasoning=(("<mm:think>", "</mm:think>"),),
    reasoning_messages=tuple((rf"{start}to=self<\|message\|>", r"<\|eom\|>") for start in (_MUSE_START, "")),
    value_tags=(parameter_tags(_NAMESPACE),),
)
