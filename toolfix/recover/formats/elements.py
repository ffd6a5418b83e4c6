"""Arguments written as one element each, with raw text for a value: the XML-like families share this."""

from collections.abc import Callable

import regex

from toolfix.core.tool import loose_key
from toolfix.core.wire_json import Json
from toolfix.literals.cursor import GAP, Cursor, Match, Parse, Pattern, any_of
from toolfix.literals.failures import NotACall, Untyped
from toolfix.literals.readers import UNCLOSED, add_member
from toolfix.recover.formats.format import Form, Reading, named

_OWN_TAGS = "a value may hold the call's own tags"
_OUTER_CLOSER = regex.compile(r"</[\w:｜| ]{0,32}calls?(?::\w{1,32})?>")
_CDATA = regex.compile(GAP + r"<!\[CDATA\[")
_CDATA_MARK = regex.compile(r"<!\[CDATA\[|\]\]>")
_ESCAPED_END = "]]]]><![CDATA[>"


def on_its_own_lines(text: str) -> Untyped:
    """The template puts one line end on each side of a value."""
    line_end = "\r\n" if text.startswith("\r\n") else "\n"
    return Untyped(text.removeprefix(line_end).removesuffix(line_end))


class Elements:
    def __init__(
        self,
        *,
        call: str,
        opener: str,
        closer: str,
        end: str,
        decode: Callable[[Match, str], object] = lambda _, text: Untyped(text),
        has_cdata: bool = False,
    ) -> None:
        """`call` and `end` enclose the arguments; `opener`, with a group `key`, and `closer` enclose one."""
        self.value_tags = (opener, closer)
        self._call = call
        self._opener = regex.compile(opener)
        self._end = regex.compile(end)
        self._decode = decode
        self._has_cdata = has_cdata
        self._tags = any_of([f"(?P<closer>{closer})", f"(?P<call>{call})", opener])
        self._next_opener = regex.compile(GAP + opener)
        self._next_closer = regex.compile(GAP + closer)
        self._next_end = regex.compile(f"{GAP}(?:{end}|{_OUTER_CLOSER.pattern})")

    def form(self, *, followed_by: str) -> Form:
        """The form of a call whose opening tag has the tool's name as its first group."""
        return named(self._call, self.read, then=followed_by)

    def read(self, reading: Reading, name: str) -> Parse[Json]:
        cursor = reading.cursor
        arguments: Json = {}
        tool = reading.tools.find(name)
        declared = tool.loose_keys if tool else frozenset()
        awaited, may_go_on = set(declared), False
        while True:
            yield from cursor.spaces()
            if opener := (yield from cursor.take(self._opener)):
                key = opener["key"].strip()
                if may_go_on and loose_key(key) not in declared:
                    raise NotACall(_OWN_TAGS)
                awaited.discard(loose_key(key))
                if self._has_cdata and (yield from cursor.take(_CDATA)):
                    text, may_go_on = (yield from _read_cdata(cursor, self._next_closer)), False
                else:
                    text = yield from self._value(reading, awaited)
                    may_go_on = self._may_go_on(text)
                add_member(arguments, key, self._decode(opener, text))
            elif (yield from cursor.take(self._end)) or (yield from cursor.sees(_OUTER_CLOSER)):
                break
            elif arguments and not (yield from cursor.peek()):
                reading.repairs.add(UNCLOSED)
                break
            else:
                raise NotACall("its markup is malformed")
        reading.check_keys(name, arguments)
        return arguments

    def _may_go_on(self, text: str) -> bool:
        """Whether the closer after a value could be part of it: it holds tags, or its last line is open."""
        return bool(self._tags.search(text)) or (
            text.startswith("\n") and not text.rstrip(" ").endswith("\n")
        )

    def _value(self, reading: Reading, awaited: set[str]) -> Parse[str]:
        """A closer ends the value only where the call goes on after it: values may hold markup."""
        cursor = reading.cursor
        pieces: list[str] = []
        quoted_calls = quoted_values = 0
        while tag := (yield from cursor.skip_to(self._tags, pieces)):
            starts_line = cursor.behind(1) == "\n"
            cursor.advance(len(tag[0]))
            if tag["call"]:
                quoted_calls += bool((yield from cursor.sees(self._next_opener)))
            elif quoted_calls:
                quoted_calls -= bool(tag["closer"] and (yield from cursor.sees(self._next_end)))
            elif not tag["closer"]:
                if loose_key(tag["key"]) in awaited:
                    raise NotACall("a value is not closed before the next one opens")
                quoted_values += 1
            elif (yield from cursor.sees(self._next_opener)):
                if quoted_values:
                    raise NotACall(_OWN_TAGS)
                return "".join(pieces)
            elif (yield from cursor.sees(self._next_end)) or cursor.ran_out:
                return "".join(pieces)
            elif starts_line and not quoted_values and (yield from cursor.sees(self._next_closer)):
                raise NotACall("a value is closed twice")
            else:
                quoted_values = max(quoted_values - 1, 0)
            pieces.append(tag[0])
        raise NotACall("a value is unfinished")


def _read_cdata(cursor: Cursor, closer: Pattern) -> Parse[str]:
    """Reads past `closer`. Tags in it are only text. Templates escape nothing, so sections may be nested."""
    pieces: list[str] = []
    depth = 1
    while mark := (yield from cursor.skip_to(_CDATA_MARK, pieces)):
        cursor.advance(len(mark[0]))
        depth += -1 if mark[0] == "]]>" else 1
        if depth <= 0 and (yield from cursor.take(closer)):
            parts = "".join(pieces).split(_ESCAPED_END)
            is_xml = not any("]]>" in part for part in parts)
            return ("]]>" if is_xml else _ESCAPED_END).join(parts)
        pieces.append(mark[0])
    raise NotACall("a value is unfinished")
