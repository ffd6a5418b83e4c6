"""Arguments written as one element each, with raw text for a value: the XML-like families share this."""

from collections.abc import Callable

import regex

from toolfix.recover.call import NotACall, Untyped
from toolfix.recover.cursor import GAP, Match, Parse, any_of
from toolfix.recover.formats.format import Reading
from toolfix.recover.literals import UNCLOSED, add_member
from toolfix.wire_json import Json

_OUTER_CLOSER = regex.compile(r"</[\w:｜| ]{0,32}calls?>")


class Elements:
    def __init__(
        self,
        *,
        call: str,
        opener: str,
        closer: str,
        end: str,
        decode: Callable[[Match, str], object] = lambda _, text: Untyped(text),
    ) -> None:
        """`call` and `end` enclose the arguments; `opener`, with a group `key`, and `closer` enclose one."""
        self._opener = regex.compile(opener)
        self._end = regex.compile(end)
        self._decode = decode
        self._tags = any_of([f"(?P<closer>{closer})", f"(?P<call>{call})", opener])
        self._next_opener = regex.compile(GAP + opener)
        self._next_closer = regex.compile(GAP + closer)
        self._next_end = regex.compile(f"{GAP}(?:{end}|{_OUTER_CLOSER.pattern})")

    def read(self, reading: Reading, name: str) -> Parse[Json]:
        cursor = reading.cursor
        arguments: Json = {}
        tool = reading.tools.find(name)
        awaited = set(tool.parameters if tool else ())
        while True:
            yield from cursor.spaces()
            if opener := (yield from cursor.take(self._opener)):
                key = opener["key"].strip()
                awaited.discard(key)
                text = yield from self._value(reading, awaited)
                add_member(arguments, key, self._decode(opener, text))
            elif (yield from cursor.take(self._end)) or (yield from cursor.sees(_OUTER_CLOSER)):
                return arguments
            elif arguments and not (yield from cursor.peek()):
                reading.repairs.add(UNCLOSED)
                return arguments
            else:
                raise NotACall("its markup is malformed")

    def _value(self, reading: Reading, awaited: set[str]) -> Parse[str]:
        """A closer ends the value only where the call goes on after it: values may hold markup."""
        cursor = reading.cursor
        pieces: list[str] = []
        quoted_calls = 0
        while tag := (yield from cursor.skip_to(self._tags, pieces)):
            starts_line = cursor.behind(1) == "\n"
            cursor.advance(len(tag[0]))
            if tag["call"]:
                quoted_calls += bool((yield from cursor.sees(self._next_opener)))
            elif not tag["closer"]:
                if not quoted_calls and tag["key"].strip() in awaited:
                    raise NotACall("a value is not closed before the next one opens")
            elif quoted_calls:
                quoted_calls -= bool((yield from cursor.sees(self._next_end)))
            elif (
                (yield from cursor.sees(self._next_opener))
                or (yield from cursor.sees(self._next_end))
                or cursor.ran_out
            ):
                return "".join(pieces)
            elif starts_line and (yield from cursor.sees(self._next_closer)):
                raise NotACall("a value is closed twice")
            pieces.append(tag[0])
        raise NotACall("a value is unfinished")
