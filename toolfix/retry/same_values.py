"""Compares the values of a second try's call with what the first attempt wrote."""

import re
from collections import Counter

from toolfix.arguments.keys import loose_key
from toolfix.core.doubt import Readings
from toolfix.core.message import Call
from toolfix.core.wire_json import readable

_ESCAPE = re.compile(r"\\.")
_ESCAPE_OR_SPACE = re.compile(r"\\+[nrt]?|\s")


def keeps_its_values(call: Call, pinned: Readings, first: str) -> bool:
    """Small models change a value when they write it again, and the constraint is not always applied."""
    for key, readings in pinned.items():
        if key not in call.arguments or not _is_among(call.arguments[key], readings):
            return False
    written, keys = _unescaped(first), loose_key(first)
    return all(
        _unescaped(value) in written if isinstance(value, str) else loose_key(key) in keys
        for key, value in call.arguments.items()
        if key not in pinned
    )


def _is_among(value: object, readings: tuple[object, ...]) -> bool:
    """It may mix the readings, but its number of backslashes, tabs and breaks must lie between theirs."""
    alike = [readable(reading) for reading in readings if _unescaped(reading) == _unescaped(value)]
    if not alike:
        return False
    found, *possible = (Counter(_ESCAPE.findall(text)) for text in (readable(value), *alike))
    return all(
        min(each[escape] for each in possible) <= found[escape] <= max(each[escape] for each in possible)
        for escape in set(found).union(*possible)
    )


def shares_a_value(call: Call, first: str, *, was_shown: bool) -> bool:
    """A small model may pick the same tool by chance, but not the same value too."""
    values, written = _texts(call), _bare(first)
    # A model that has not seen the text again must hit a whole value.
    found = (value in written if was_shown else _stands_alone(value, written) for value in values if value)
    return not values or any(found)


def has_no_new_value(call: Call, first: str) -> bool:
    """Whether it is the first attempt's call under another name."""
    values, written = _texts(call), _bare(first)
    return any(values) and all(_stands_alone(value, written) for value in values)


def _texts(call: Call) -> list[str]:
    return [_bare(value) for value in call.arguments.values() if isinstance(value, str)]


def _bare(text: str) -> str:
    """Without escapes and whitespace, which each format writes in its own way."""
    return _ESCAPE_OR_SPACE.sub("", text)


def _stands_alone(value: str, markup: str) -> bool:
    return bool(re.search(rf"""["'>:=]{re.escape(value)}["'<,)}}]""", markup))


def _unescaped(value: object) -> str:
    """The same for all the ways in which a value's quotes and backslashes can be read."""
    text = readable(value).replace("\\", "")
    return text[1:-1] if isinstance(value, str) else text
