"""Backslash escapes in the strings that models write."""

import re
import sys
import unicodedata
from contextlib import suppress

SIMPLE = {'"': '"', "'": "'", "\\": "\\", "/": "/", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}

_PAIR = r"u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_JSON = re.compile(rf"\\({_PAIR}|u[0-9a-fA-F]{{4}}|.)", re.DOTALL)
_PYTHON = re.compile(
    rf"\\({_PAIR}|u[0-9a-fA-F]{{4}}|x[0-9a-fA-F]{{2}}|U[0-9a-fA-F]{{8}}"
    rf"|[0-7]{{1,3}}|N\{{[\w -]{{1,90}}\}}|.)",
    re.DOTALL,
)
_PYTHON_SIMPLE = {**SIMPLE, "/": "\\/", "a": "\a", "v": "\v", "\n": ""}
_WINDOWS_PATH = re.compile(r"[A-Za-z]:(?:\\[^\\\n\"]+)+")


def utf16_escapes(escapes: str) -> str:
    r"""Decodes `\uXXXX` once or twice. Half a surrogate pair becomes U+FFFD, as in Ollama."""
    return bytes.fromhex(escapes.replace("\\u", "")).decode("utf-16-be", "replace")


def has_invalid_escape(written: str) -> bool:
    return any(len(code) == 1 and code not in '"\\/bfnrt' for code in _JSON.findall(written))


def unescape_json(written: str) -> str:
    """An invalid escape keeps its backslash: it is a regular expression's or a path's."""
    simple = SIMPLE
    if any(len(code) == 1 and code not in SIMPLE for code in _JSON.findall(written)):
        if _WINDOWS_PATH.fullmatch(written):
            return written  # the \n of C:\data\new is no line break
        simple = {**SIMPLE, "b": "\\b", "f": "\\f"}  # beside \d, a \b is no backspace
    return _JSON.sub(lambda m: utf16_escapes(m[0]) if len(m[1]) > 1 else simple.get(m[1], m[0]), written)


def unescape_python(written: str) -> str:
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
