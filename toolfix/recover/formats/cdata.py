"""A value in `<![CDATA[...]]>`, where tags are only text."""

import regex

from toolfix.literals.cursor import GAP, Cursor, Parse, Pattern
from toolfix.literals.failures import NotACall

START = regex.compile(GAP + r"<!\[CDATA\[")
_MARK = regex.compile(r"<!\[CDATA\[|\]\]>")
_ESCAPED_END = "]]]]><![CDATA[>"


def read(cursor: Cursor, closer: Pattern) -> Parse[str]:
    """Reads from after `START` to after `closer`. Templates escape nothing, so sections may be nested."""
    pieces: list[str] = []
    depth = 1
    while mark := (yield from cursor.skip_to(_MARK, pieces)):
        cursor.advance(len(mark[0]))
        depth += -1 if mark[0] == "]]>" else 1
        if depth <= 0 and (yield from cursor.take(closer)):
            parts = "".join(pieces).split(_ESCAPED_END)
            is_xml = not any("]]>" in part for part in parts)
            return ("]]>" if is_xml else _ESCAPED_END).join(parts)
        pieces.append(mark[0])
    raise NotACall("a value is unfinished")
