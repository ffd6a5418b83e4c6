r"""Gives a Windows path its backslashes back. `"C:\temp\new"` is valid JSON, with a tab and a line end."""

import re
from typing import Any

from toolfix.arguments import keys
from toolfix.literals.readers import MAX_DEPTH

REPAIR = "Windows path"

_AS_WRITTEN = str.maketrans(dict(zip("\a\b\f\n\r\t\v", (f"\\{code}" for code in "abfnrtv"), strict=True)))
_CONTROL = r"[\a\x08\f\n\r\t\v]"

_DRIVE = re.compile(r"[A-Za-z]:")
# Indentation, a blank line, a last line end, or a character that no Windows path has.
_NO_PATH = re.compile(rf'{_CONTROL} |\n\s|\r\n|\A\n|[\r\n]\Z|[<>"|]')
# A line ends in a file's name, or the next one is a path by itself.
_NEXT_PATH = re.compile(r"\w\.[A-Za-z]\w{0,4}\n|\n(?:[A-Za-z]:|[.~]{0,2}\\|[^\n/]*+/)")
_SENTENCES = re.compile(r"[.,:;!?]\s*\Z|[=;]|\w[.,:!?](?<!\A.:)\n")

# A control character before a blank ends the word: in `for key in d:` it starts the loop's body.
_SEPARATOR = rf"{_CONTROL}(?=\S)(?![A-Za-z]:)"
_DRIVE_WORD = re.compile(
    rf"""(?<=["'])[A-Za-z]:{_SEPARATOR}(?:{_SEPARATOR}|[^\s"':;|&<>]| )*+(?=["'])"""
    rf"""|(?<![^\s"'=(,>])[A-Za-z]:{_SEPARATOR}(?:{_SEPARATOR}|[^\s"';|&<>])*+"""
)
_HERE_DOCUMENT = re.compile(r"""<<[-~]? ?["'\\]?\w|@["']\r?\n""")


def restored(value: Any, key: str = "", depth: int = 0, *, is_item: bool = False) -> Any:
    """`key` names the argument that holds the value, or the list that it is an item of."""
    if depth > MAX_DEPTH:
        return value
    if isinstance(value, dict):
        return {name: restored(member, name, depth + 1) for name, member in value.items()}
    if isinstance(value, list):
        return [restored(item, key, depth + 1, is_item=True) for item in value]
    if not (isinstance(value, str) and re.search(_CONTROL, value)):
        return value
    if keys.names_a_command(key):
        return _in_command(value)
    may_be_several = keys.words(key).endswith("s") and not is_item
    if keys.names_a_path(key) and _is_one_path(value, may_be_several=may_be_several):
        return value.translate(_AS_WRITTEN)
    return value


def _is_one_path(text: str, *, may_be_several: bool) -> bool:
    if _NO_PATH.search(text):
        return False
    if "\n" not in text:
        return True
    if _NEXT_PATH.search(text) or _SENTENCES.search(text):
        return False
    is_list = may_be_several or all("\\" in line for line in text.split("\n"))
    return bool(_DRIVE.match(text)) or not is_list


def _in_command(command: str) -> str:
    """A here-document is a file's content."""
    document = _HERE_DOCUMENT.search(command)
    end = document.start() if document else len(command)
    return _DRIVE_WORD.sub(lambda word: word[0].translate(_AS_WRITTEN), command[:end]) + command[end:]
