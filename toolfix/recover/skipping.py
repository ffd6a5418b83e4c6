"""Steps over code and data, in which nothing is a call. None of it holds text back."""

import re

import regex

from toolfix.recover.cursor import Cursor, Parse

RUN_OF = {"`": re.compile("`*"), "~": re.compile("~*")}
LANGUAGE = re.compile(r"[\w+#.-]*")
BLANKS = re.compile(r"[ \t\r]*")
_ONE = {mark: regex.compile(mark) for mark in RUN_OF}
_TICK_OR_NEWLINE = regex.compile(r"[`\n]")
_DATA_MARK = regex.compile(r"[\[\]{}\"'<`\n]")
_STRING_MARK = {quote: regex.compile(rf"[\\{quote}]") for quote in "\"'"}
_MAX_INDENT = 64


def indent(cursor: Cursor) -> int | None:
    """The cursor's column, if only blanks precede it on its line."""
    line = cursor.behind(_MAX_INDENT).rpartition("\n")[2]
    return None if line.strip() else len(line)


def skip_inline_code(cursor: Cursor, ticks: int) -> Parse[bool]:
    """False if the line ends first."""
    while (mark := (yield from cursor.skip_to(_TICK_OR_NEWLINE))) and mark[0] == "`":
        if len((yield from cursor.run(RUN_OF["`"]))) == ticks:
            return True
    return False


def skip_fence(cursor: Cursor, opener: str, column: int) -> Parse[None]:
    depth = 1
    while depth and (yield from cursor.skip_to(_ONE[opener[0]])):
        at = indent(cursor)
        run = yield from cursor.run(RUN_OF[opener[0]])
        if at is None or at > column + 3 or len(run) < len(opener):
            continue
        yield from cursor.run(BLANKS)
        if (yield from cursor.peek()) in ("", "\n", "<", "["):
            depth -= 1
        else:
            depth += 1  # models nest fences without lengthening the outer one


def skip_data(cursor: Cursor, depth: int) -> Parse[None]:
    """Reads to the end of JSON that is `depth` brackets deep, or to where it plainly stops being JSON."""
    while depth and (mark := (yield from cursor.skip_to(_DATA_MARK))):
        before = cursor.behind(_MAX_INDENT)
        if mark[0] in "<`" or (mark[0] == "\n" and indent(cursor) is not None):
            return
        cursor.advance()
        if mark[0] in "[{":
            depth += 1
        elif mark[0] in "]}":
            depth -= 1
        elif mark[0] != "\n" and before.rstrip().endswith(tuple("[{(,:=")):
            yield from _skip_string(cursor, mark[0])


def _skip_string(cursor: Cursor, quote: str) -> Parse[None]:
    while mark := (yield from cursor.skip_to(_STRING_MARK[quote])):
        cursor.advance()
        if mark[0] == quote:
            return
        if (yield from cursor.peek()):
            cursor.advance()
