"""Backslashes in the strings that models write. Models often forget to escape them."""

import re
import sys
import unicodedata
from contextlib import suppress

from toolfix.literals.failures import Unclear

SIMPLE = {'"': '"', "'": "'", "\\": "\\", "/": "/", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}

UTF16 = r"u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}"
_PYTHON_CODES = r"x[0-9a-fA-F]{2}|U[0-9a-fA-F]{8}|[0-7]{1,3}|N\{[\w -]{1,90}\}"
_ANY_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPED_QUOTE = re.compile(r"""\\\\|\\(["'])""")
_BARE_APOSTROPHE = re.compile(r"(?<!\\)'")
_WINDOWS_PATH = re.compile(r"(?:[A-Za-z]:|\\\\[\w.-]+)(?:\\[^\\\n\"]+)+|[\w.-]+(?:\\[\w.-]+)+")
_DRIVE = re.compile(r"\b(?:[A-Z]:\\|[a-z]:\\[\w.-]+\\[^nrt\\\"'])")
# What a regular expression or a shell escapes: punctuation, or a class that does not start a word.
_PATTERN_ESCAPE = re.compile(r"\\(?:[\W\d_]|[dDsSwWAZB](?![a-zA-Z]{2})|b)")
_LATEX_WITH_B = re.compile(r"\\b(?:egin|eta|ar|f|ig|inom|m|old|ot|ox|ullet|matrix|ackslash)")
_LINE_BREAK = re.compile(r"(?:\\r)?\\n(?:\\t)*")
_NO_LINE_BREAK = re.compile(
    r"[ $({=.]\\n[a-z]|\\n(?:e|[lg]?eq|u|abla|eg|otin|mid|ewline|oindent)\b|\\n'"
    r"|\\n(?:\\[dDsSwW]|[*+?][^\s*+/])|\[\^\\n|/\\n/"  # it is part of the regular expression
)
_LATEX_COMMAND = re.compile(r"(?<=[ $({=])\\(?=[rt][a-z]|n(?:[lg]?eq|u|abla|eg|otin|mid)\b)")
_LATEX_ROWS = re.compile(r"(?<!\\)\\begin\{")
_RELATIVE_PATH = re.compile(r"""\\n[a-z][\w.-]*\\[^nrt"']|\\[^nrt"'][\w.-]*\\n[a-z]""")
_SURE_LINE_BREAK = re.compile(r"\\n(?![a-z]|\\[dDsSwW]|/g?')")


class Escapes:
    """One language's escapes."""

    def __init__(self, codes: str, simple: dict[str, str], rare_controls: str) -> None:
        r"""Before a letter, one of `rare_controls` is no escape: `\beta` holds no backspace."""
        self._escape = re.compile(rf"\\({codes}|[{rare_controls}][a-zA-Z]|.)", re.DOTALL)
        self._simple = simple
        self._rare_controls = rare_controls

    def has_invalid(self, written: str) -> bool:
        return any(map(self._is_invalid, self._escape.findall(written)))

    def unescape(self, written: str) -> str:
        """An invalid escape keeps its backslash. The result is `Unclear` if it has two readings."""
        simple = self._simple
        if _BARE_APOSTROPHE.search(written) and simple is SIMPLE:
            simple = {**simple, "'": "\\'"}  # in print('it\'s') the escape is the code's own
        invalid = [match for match in self._escape.finditer(written) if self._is_invalid(match[1])]
        if not invalid:
            return self._decode(written, simple)
        if _WINDOWS_PATH.fullmatch(written) and not _is_lines(written):
            return written  # the \n of C:\data\new is no line break
        # Beside \d, a \b is no backspace either. Beside \begin, \\ ends a row.
        kept = self._rare_controls + ("/\\" if _LATEX_ROWS.search(written) else "/")
        simple = simple | {code: "\\" + code for code in kept}
        escaped = self._decode(written, simple)
        has_control = any(code in "nrt01234567" and not self._is_invalid(code) for code in _codes(written))
        if not has_control or _is_code_with_pattern(written, invalid):
            return escaped
        literal = _ESCAPED_QUOTE.sub(lambda match: match[1] or match[0], written)
        # Lines of LaTeX have both: line breaks, and commands such as \times.
        lines = "\\".join(self._decode(piece, simple) for piece in _LATEX_COMMAND.split(written))
        if _is_lines(written):
            return Unclear.of(lines, literal)
        return Unclear.of(literal, escaped if lines == literal else lines)

    def _is_invalid(self, code: str) -> bool:
        if len(code) > 1:
            return code[0] in self._rare_controls
        return code not in self._simple

    def _decode(self, written: str, simple: dict[str, str]) -> str:
        def decoded(match: re.Match[str]) -> str:
            if len(match[1]) == 1 or self._is_invalid(match[1]):
                return simple.get(match[1], match[0])
            return _numbered_character(match)

        return self._escape.sub(decoded, written)


_OCTAL_DIGITS = {str(digit): chr(digit) for digit in range(8)}
JSON = Escapes(UTF16, SIMPLE, "bf")
PYTHON = Escapes(
    f"{UTF16}|{_PYTHON_CODES}", SIMPLE | _OCTAL_DIGITS | {"/": "\\/", "a": "\a", "v": "\v", "\n": ""}, "abfv"
)


def utf16_escapes(escapes: str) -> str:
    r"""Decodes `\uXXXX` once or twice. Half a surrogate pair becomes U+FFFD, as in Ollama."""
    return bytes.fromhex(escapes.replace("\\u", "")).decode("utf-16-be", "replace")


def _codes(written: str) -> set[str]:
    return set(_ANY_ESCAPE.findall(written))


def _is_lines(written: str) -> bool:
    r"""Whether some `\n` starts no word, and the text is no path."""
    return bool(_SURE_LINE_BREAK.search(written.replace("\\\\", ""))) and not _DRIVE.match(written)


def _is_code_with_pattern(written: str, invalid: list[re.Match[str]]) -> bool:
    """Whether only a regular expression was left unescaped, and the rest breaks and indents lines."""
    text = written.replace("\\\\", "")
    return (
        all(_PATTERN_ESCAPE.match(written, escape.start()) for escape in invalid)
        and "\n" not in text
        and not _codes(_LINE_BREAK.sub("", text)) & {"r", "t"}
        and not any(sign.search(text) for sign in (_NO_LINE_BREAK, _DRIVE, _RELATIVE_PATH, _LATEX_WITH_B))
        and not (all(escape[1][0] == "b" for escape in invalid) and text.count("\\b") % 2)
    )


def _numbered_character(match: re.Match[str]) -> str:
    code = match[1]
    if code[0] in _OCTAL_DIGITS:
        return chr(int(code, 8))
    if code[0] == "u":
        return utf16_escapes(match[0])
    if code[0] == "N":
        with suppress(KeyError):
            return unicodedata.lookup(code[2:-1])
    elif (point := int(code[1:], 16)) <= sys.maxunicode:
        return chr(point)
    return match[0]
