"""Recognises a call that was written before the result that it needs, such as `<output of hostname>`."""

import re
from collections.abc import Iterator, Sequence

from toolfix.core.call import Call
from toolfix.core.message import Message

_BRACKETED = re.compile(r"<[^\W\d_][\w .-]*>")
_LONGEST = 80
_WORDS = re.compile(r"[^\W\d_]+")
# A tool says by itself that there is no such file, and holding these back lost tasks.
_NAMES_A_FILE = re.compile(r"path|file[ _-]?name|name[ _-]of[ _-](?:the[ _-])?file", re.IGNORECASE)
_LINKS = {"of", "from", "here"}
_NOUNS = {"id", "name", "email", "url", "text", "content", "contents", "output", "result", "value"}


def has_placeholder(call: Call, history: Sequence[Message]) -> bool:
    """What the user or a tool has written is a real value, whatever it looks like."""
    return any(
        _is_placeholder(value) and not any(value in m.text for m in history if m.role != "assistant")
        for value in _strings(call.arguments)
    )


def _is_placeholder(value: str) -> bool:
    if len(value) > _LONGEST or not _BRACKETED.fullmatch(value) or _NAMES_A_FILE.search(value):
        return False
    words = _WORDS.findall(value.lower())
    # One word proves nothing: <text> and <output> are tags too.
    return len(words) > 1 and (words[-1] in _NOUNS or not _LINKS.isdisjoint(words))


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
