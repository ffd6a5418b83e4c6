"""The sign that a block is inside a value of an earlier call, which only seemed to end."""

import regex

from toolfix.arguments.toolset import Toolset
from toolfix.recover.syntax.markers import VALUE_CLOSER, VALUE_OPENER

_VALUE_END = regex.compile(f"(?<![^`]`)(?:{VALUE_CLOSER.pattern})")
# After a word and a space, or in backticks, a sentence only mentions the tag.
_TAG = regex.compile(r"(?<!\w |`)</(?P<closed>[\w.-]{1,128})>|<(?P<opened>[\w.-]{1,128})[ >]")
_QUOTED_VALUE_ENDS = {"{}": regex.compile(r"[\"']\s*\}"), "()": regex.compile(r"[\"']\)\s*(?:[\]<`]|$)")}


def closes_unopened(gap: str) -> bool:
    """Whether text between or after calls ends a value. Then a call before it had not really ended."""
    if closer := _VALUE_END.search(gap):
        return not VALUE_OPENER.search(gap, 0, closer.start())
    return any(
        ending.search(gap) and gap.count(brackets[1]) > gap.count(brackets[0])
        for brackets, ending in _QUOTED_VALUE_ENDS.items()
    )


def closes_element(gap: str, tools: Toolset) -> bool:
    """Whether it closes an element that it did not open, and that is named after a tool or a key."""
    opened = set()
    for tag in _TAG.finditer(gap):
        if not (name := tag["closed"]):
            opened.add(tag["opened"])
        elif name not in opened and (name in tools.all_keys or tools.find(name)):
            return True
    return False
