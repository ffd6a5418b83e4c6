"""The sign that a block is inside a value of an earlier call, which only seemed to end."""

import regex

from toolfix.recover.markers import VALUE_CLOSER, VALUE_OPENER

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
