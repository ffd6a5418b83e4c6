"""Recognises a call that was written before the result that it needs, such as `<output of hostname>`."""

import re
from collections.abc import Iterator, Sequence

from toolfix.core.message import Call, Message

_BRACKETED_WORDS = re.compile(r"<[^\W\d_]+(?: [\w.-]+)+>")
_LONGEST = 80
# A tool says by itself that there is no such file, and holding these back lost tasks.
_NAMES_A_FILE = re.compile(r"path|file[ _-]?name|name[ _-]of[ _-](?:the[ _-])?file", re.IGNORECASE)
_LINKS = re.compile(r" (?:of|from) | here$", re.IGNORECASE)
_NOUNS = {"id", "name", "email", "url", "text", "content", "contents", "output", "result", "value"}
# Before one of those nouns, these are an element with its attribute, or a type.
_TAG_OR_TYPE = re.compile(
    r"[A-Z][a-z]|[A-Z] |.* extends "
    r"|(?:a|button|div|form|iframe|img|input|label|li|link|meta|option|output|param|select|slot|span|template"
    r"|textarea|class|typename|struct|const|int|string) "
)


def has_placeholder(call: Call, history: Sequence[Message]) -> bool:
    """What the user or a tool has written is a real value, whatever it looks like."""
    return any(
        _is_placeholder(value) and not any(value in m.text for m in history if m.role != "assistant")
        for value in _strings(call.arguments)
    )


def _is_placeholder(value: str) -> bool:
    if len(value) > _LONGEST or not _BRACKETED_WORDS.fullmatch(value) or _NAMES_A_FILE.search(value):
        return False
    words = value[1:-1]
    return bool(_LINKS.search(words)) or (
        words.split()[-1].lower() in _NOUNS and not _TAG_OR_TYPE.match(words)
    )


def _strings(arguments: object) -> Iterator[str]:
    pending = [arguments]
    while pending:
        match pending.pop():
            case str(text):
                yield text
            case dict(members):
                pending += members.values()
            case list(items):
                pending += items
