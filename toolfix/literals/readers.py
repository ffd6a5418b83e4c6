"""Reads JSON and its relatives, forgiving the slips that have only one reading. Nothing is evaluated."""

import math
import re
import sys
from typing import Any

import regex

from toolfix.core.wire_json import Json
from toolfix.literals.cursor import Cursor, Parse, parse_whole
from toolfix.literals.escapes import JSON, PYTHON, Escapes
from toolfix.literals.failures import Fraction, NotACall, Unclear

MAX_DEPTH = 64
# The one repair that holds only if the model stopped by itself.
UNCLOSED = "missing closer"
# Listed with the repairs, but no repair: some string is `Unclear`.
TWO_READINGS = "a backslash has two readings"
STRAY_KEY = "a key that the tool lacks may be part of the value before it"

_WORD = re.compile(r"[\w.+-]*")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_JSON_WORDS = {"true": True, "false": False, "null": None}
_PYTHON_WORDS = {"True": True, "False": False, "None": None}
_STRING_BODY = {quote: re.compile(rf"[^\\{quote}]*") for quote in "\"'"}
_PYTHON_QUOTE = regex.compile(r"([rR]?)([\"'])")
_REPEATED_QUOTE = {quote: regex.compile(quote * 2) for quote in "\"'"}
_END_OF_MARKUP = regex.compile(r"<[/|｜]|<tool_call\|>|<end_|\[END_TOOL|```")


def number(word: str) -> int | Fraction | None:
    match = _NUMBER.fullmatch(word)
    if not match or len(word) > sys.int_info.default_max_str_digits:
        return None
    if not (match[1] or match[2]):
        return int(word)
    fraction = Fraction(word)
    fraction.spelling = word
    return fraction if math.isfinite(fraction) else None


class JsonReader:
    """Reads the values of one call, and notes what it had to forgive."""

    def __init__(self, cursor: Cursor, repairs: set[str]) -> None:
        self.cursor = cursor
        self.repairs = repairs
        self.depth = 0

    def value(self) -> Parse[Any]:
        yield from self.cursor.spaces()
        first = yield from self.cursor.peek()
        if first == "{":
            return (yield from self.object())
        if first == "[":
            return (yield from self.array("]"))
        return (yield from self.scalar(first))

    def arguments(self) -> Parse[Json]:
        """An object, and the one surplus brace that may follow it."""
        value = yield from self.value()
        if isinstance(value, str):
            value = parse_text(value, self.repairs)
        if not isinstance(value, dict):
            raise NotACall("the arguments are not an object")
        yield from self.surplus_brace()
        return value

    def surplus_brace(self) -> Parse[None]:
        if (yield from self.cursor.peek()) == "}":
            self.cursor.advance()
            self.repairs.add("surplus brace")

    def scalar(self, first: str) -> Parse[Any]:
        if first in _STRING_BODY:
            return (yield from self.string(first))
        word = yield from self.cursor.run(_WORD)
        if word in _JSON_WORDS:
            return _JSON_WORDS[word]
        if word in _PYTHON_WORDS:
            self.forgive("Python literal")
            return _PYTHON_WORDS[word]
        if (value := number(word)) is None:
            yield from self.cursor.peek()  # notes a cut in the middle of the word
            raise NotACall("a value is not a literal")
        return value

    def forgive(self, slip: str) -> None:
        self.repairs.add(slip)

    def string(self, quote: str) -> Parse[str]:
        self.cursor.advance()
        written = yield from self.string_body(quote)
        if "\n" in written or "\t" in written:
            self.forgive("raw newline or tab")
        if quote == "'":
            self.forgive("single quotes")
        elif JSON.has_invalid(written):
            self.forgive("invalid escape")
        return self.unescape(written, JSON)

    def unescape(self, written: str, escapes: Escapes) -> str:
        if "\\" not in written:
            return written
        if isinstance(text := escapes.unescape(written), Unclear):
            self.repairs.add(TWO_READINGS)
        return text

    def string_body(self, quote: str) -> Parse[str]:
        """The text up to the closing quote, with its escapes as written."""
        pieces = []
        while True:
            pieces.append((yield from self.cursor.run(_STRING_BODY[quote])))
            stop = yield from self._character()
            if stop == quote:
                return "".join(pieces)
            pieces.append(stop + (yield from self._character()))

    def _character(self) -> Parse[str]:
        if not (character := (yield from self.cursor.peek())):
            raise NotACall("a string is unfinished")
        self.cursor.advance()
        return character

    def key(self) -> Parse[str]:
        quote = yield from self.cursor.peek()
        if quote not in _STRING_BODY:
            raise NotACall("a key is not quoted")
        return (yield from self.string(quote))

    def member(self, key: str) -> Parse[Any]:
        return self.value()

    def item(self) -> Parse[Any]:
        return self.value()

    def object(self) -> Parse[Json]:
        members: Json = {}
        more = yield from self.open("}")
        while more:
            key = yield from self.key()
            yield from self.expect(":")
            add_member(members, key, (yield from self.member(key)))
            more = yield from self.next_item("}")
        return members

    def array(self, closer: str) -> Parse[list[Any]]:
        items = []
        more = yield from self.open(closer)
        while more:
            items.append((yield from self.item()))
            more = yield from self.next_item(closer)
        return items

    def expect(self, character: str) -> Parse[None]:
        yield from self.cursor.spaces()
        if (yield from self.cursor.peek()) != character:
            raise NotACall(f"a {character!r} is missing")
        self.cursor.advance()

    def open(self, closer: str) -> Parse[bool]:
        """Steps into a container; true if it has an item."""
        self.cursor.advance()
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise NotACall(f"it nests deeper than {MAX_DEPTH} levels")
        return not (yield from self._closes(closer))

    def next_item(self, closer: str) -> Parse[bool]:
        if (yield from self._closes(closer)):
            return False
        following = yield from self.cursor.peek()
        if following == ",":
            self.cursor.advance()
            if not (yield from self._closes(closer)):
                return True
            self.forgive("trailing comma")
        elif following in ("", "]") or (yield from self.cursor.sees(_END_OF_MARKUP)):
            self.repairs.add(UNCLOSED)
            self.depth -= 1
        else:
            raise NotACall(f"a ',' or {closer!r} is missing")
        return False

    def _closes(self, closer: str) -> Parse[bool]:
        yield from self.cursor.spaces()
        if (yield from self.cursor.peek()) != closer:
            return False
        self.cursor.advance()
        self.depth -= 1
        return True


class PythonReader(JsonReader):
    def forgive(self, slip: str) -> None:
        """JSON's slips are good Python."""

    def scalar(self, first: str) -> Parse[Any]:
        if first == "(":
            start = self.cursor.position
            items = yield from self.array(")")
            written = self.cursor.behind(self.cursor.position - start)
            return items[0] if len(items) == 1 and not written[:-1].rstrip().endswith(",") else items
        if opening := (yield from self.cursor.take(_PYTHON_QUOTE)):
            written = yield from self._quoted(opening[2])
            return written if opening[1] else self.unescape(written, PYTHON)
        return (yield from super().scalar(first))

    def _quoted(self, quote: str) -> Parse[str]:
        if not (yield from self.cursor.take(_REPEATED_QUOTE[quote])):
            return (yield from self.string_body(quote))
        pieces = [(yield from self.string_body(quote))]
        while not (yield from self.cursor.take(_REPEATED_QUOTE[quote])):
            pieces.append((yield from self.string_body(quote)))
        return quote.join(pieces)


def add_member(members: Json, key: str, value: object) -> None:
    if members.setdefault(key, value) != value:
        raise NotACall("a key has two values")


def parse_text(text: str, repairs: set[str] | None = None) -> Any:
    """The value that a whole string spells. Without `repairs` to report it in, an unclear one fails."""
    slips: set[str] = set()

    def read(cursor: Cursor) -> Parse[Any]:
        value = yield from JsonReader(cursor, slips).value()
        if (yield from cursor.peek()) or UNCLOSED in slips or (repairs is None and TWO_READINGS in slips):
            raise NotACall("a string does not hold one JSON value")
        return value

    value = parse_whole(text.strip(), read)
    if repairs is not None:
        repairs |= slips
    return value
