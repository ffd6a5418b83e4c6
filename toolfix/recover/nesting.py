"""The signs that a block is inside a value of another call, whose start or end was not recognised."""

from collections.abc import Container

import regex

from toolfix.recover.cursor import Match
from toolfix.recover.markers import VALUE_CLOSER, VALUE_OPENER

_NAMED_VALUE = regex.compile(r"""\b(?P<key>\w+)(?:["']: ?|=)(?P<quote>["'])|(?<=>\s*)<(?P<key>\w+)>""")
_NO_QUOTE = regex.compile(r"\\.|(?<=\w)'(?=\w)")
_VALUE_END = regex.compile(f"(?<![^`]`)(?:{VALUE_CLOSER.pattern})")
_QUOTED_VALUE_ENDS = {"{}": regex.compile(r"[\"']\s*\}"), "()": regex.compile(r"[\"']\)\s*(?:[\]<`]|$)")}


def closes_unopened(gap: str) -> bool:
    """Whether text between or after calls ends a value. Then a call before it had not really ended."""
    if closer := _VALUE_END.search(gap):
        return not VALUE_OPENER.search(gap, 0, closer.start())
    return any(
        ending.search(gap) and gap.count(brackets[1]) > gap.count(brackets[0])
        for brackets, ending in _QUOTED_VALUE_ENDS.items()
    )


def opens_value(text: str, keys: Container[str]) -> bool:
    """Whether the text before a block leaves an argument open. Then its call's start was damaged."""
    return any(_stays_open(opener) for opener in _NAMED_VALUE.finditer(text) if opener["key"] in keys)


def _stays_open(opener: Match) -> bool:
    rest = opener.string[opener.end() :]
    if quote := opener["quote"]:
        return _NO_QUOTE.sub("", rest.partition("\n")[0]).count(quote) % 2 == 0
    return f"</{opener['key']}>" not in rest
