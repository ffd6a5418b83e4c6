"""gpt-oss: a message whose header names a recipient, before or after the channel."""

import regex

from toolfix.core.message import Call
from toolfix.literals.cursor import NAME, Parse
from toolfix.recover.formats.format import Form, Format, Place, Reading

_START = r"<\|start\|>assistant"
_CHANNEL = r"<\|channel\|>[a-z]{1,16}"
_RECIPIENT = rf"to=(?P<name>{NAME})"
_BODY = r"\s?(?:<\|constrain\|>)? ?(?:json|code)? ?<\|message\|>"
_CHANNEL_FIRST = rf"(?:{_START})?{_CHANNEL} {_RECIPIENT}(?:{_CHANNEL}){{0,2}}{_BODY}"
_RECIPIENT_FIRST = rf"{_RECIPIENT} ?(?:{_CHANNEL}){{1,2}}{_BODY}"
_HEAD = regex.compile(rf"{_CHANNEL_FIRST}|(?:{_START} )?{_RECIPIENT_FIRST}")


def read(reading: Reading) -> Parse[list[Call]]:
    head = yield from reading.expect(_HEAD)
    name = reading.name(head["name"].removeprefix("functions."))
    return [Call(name, (yield from reading.json_arguments()))]


FORMAT = Format(
    "harmony",
    forms=(
        Form(f"{_CHANNEL_FIRST}|{_START} {_RECIPIENT_FIRST}", read),
        # The prompt ends with the first header's `<|start|>assistant`.
        Form(_RECIPIENT_FIRST, read, Place.LEADING),
    ),
    closers=(r"<\|call\|>",),
    turn_ends=(r"<\|(?:end|return)\|>",),
    turn_starts=(r"<\|start\|>(?:functions\.|tool|user|assistant<\|channel\|>final)",),
    reasoning=((rf"(?:{_START})?<\|channel\|>(?:analysis|thought)<\|message\|>", r"<\|end\|>"),),
    answer_headers=(rf"(?:{_START})?<\|channel\|>final<\|message\|>",),
)
