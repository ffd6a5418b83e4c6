"""Backslash escapes in the strings that models write."""

import re
import sys
import unicodedata
from collections.abc import Container
from contextlib import suppress

from toolfix.recover.call import NotACall

SIMPLE = {'"': '"', "'": "'", "\\": "\\", "/": "/", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}

_PAIR = r"u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_JSON = re.compile(rf"\\({_PAIR}|u[0-9a-fA-F]{{4}}|.)", re.DOTALL)
_PYTHON = re.compile(
    rf"\\({_PAIR}|u[0-9a-fA-F]{{4}}|x[0-9a-fA-F]{{2}}|U[0-9a-fA-F]{{8}}"
    rf"|[0-7]{{1,3}}|N\{{[\w -]{{1,90}}\}}|.)",
    re.DOTALL,
)
_PYTHON_SIMPLE = {**SIMPLE, "/": "\\/", "a": "\a", "v": "\v", "\n": ""}
_WINDOWS_PATH = re.compile(r"[A-Za-z]:(?:\\[^\\\n\"]+)+|[\w.-]+(?:\\[\w.-]+)+")
_PATH_IN_TEXT = re.compile(r"\b[A-Za-z]:(?:\\[\w.-]+)+")
_BARE_APOSTROPHE = re.compile(r"(?<!\\)'")


def utf16_escapes(escapes: str) -> str:
    r"""Decodes `\uXXXX` once or twice. Half a surrogate pair becomes U+FFFD, as in Ollama."""
    return bytes.fromhex(escapes.replace("\\u", "")).decode("utf-16-be", "replace")


def has_invalid_escape(written: str) -> bool:
    return _has_unknown(_JSON, '"\\/bfnrt', written)


def _has_unknown(escape: re.Pattern[str], known: Container[str], written: str) -> bool:
    return any(len(code) == 1 and code not in known for code in escape.findall(written))


def unescape_json(written: str) -> str:
    """An invalid escape keeps its backslash: it is a regular expression's or a path's."""
    simple = SIMPLE
    if _has_unknown(_JSON, SIMPLE, written):
        if _WINDOWS_PATH.fullmatch(written):
            return written  # the \n of C:\data\new is no line break
        for path in _PATH_IN_TEXT.findall(written):
            if _has_unknown(_JSON, SIMPLE, path) and set("nrt") & set(_JSON.findall(path)):
                raise NotACall("a backslash in a path has two readings")
        simple = {**SIMPLE, "b": "\\b", "f": "\\f", "/": "\\/"}  # beside \d, a \b is no backspace
    if _BARE_APOSTROPHE.search(written):
        simple = {**simple, "'": "\\'"}  # in print('it\'s') the escape is the code's own
    return _JSON.sub(lambda m: utf16_escapes(m[0]) if len(m[1]) > 1 else simple.get(m[1], m[0]), written)


def unescape_python(written: str) -> str:
    if _WINDOWS_PATH.fullmatch(written) and _has_unknown(_PYTHON, [*_PYTHON_SIMPLE, *"01234567"], written):
        return written
    return _PYTHON.sub(_python_escape, written)


def _python_escape(match: re.Match[str]) -> str:
    code = match[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    if len(code) == 1:
        return _PYTHON_SIMPLE.get(code, match[0])
    if code[0] == "u":
        return utf16_escapes(match[0])
    if code[0] == "N":
        with suppress(KeyError):
            return unicodedata.lookup(code[2:-1])
    elif (point := int(code[1:], 16)) <= sys.maxunicode:
        return chr(point)
    return match[0]
