"""Recognises a call that repeats a tool's result. This is how a web page or a file would inject one."""

import re
from collections.abc import Sequence
from functools import cached_property

from toolfix.literals.escapes import UTF16, utf16_escapes

# Each search reads all the results, so a reply with very many calls must not make one for each.
MAX_SEARCHED = 1 << 28  # characters
MIN_SEARCHES = 64

_ESCAPE = re.compile(rf"\\(?:{UTF16})")
_ESCAPED_BLANK = re.compile(r"\\[nrt]")
_LINE_PREFIX = re.compile(
    r"^(?: *+(?:L?\d+ ?[:|│→\t]|[\w./\\-]{1,200}?(?::\d+:|-\d+-)|[>+-]))++", re.MULTILINE
)


def _plain(text: str) -> str:
    """A result is often JSON around the page's text, or numbers its lines. Neither hides a repetition."""
    text = _LINE_PREFIX.sub("", _ESCAPED_BLANK.sub("\n", text))
    text = _ESCAPE.sub(lambda escape: utf16_escapes(escape[0]), text)
    return "".join(text.replace("\\", "").split())


class Echoes:
    def __init__(self, tool_results: Sequence[str]) -> None:
        self._tool_results = tool_results
        self._found: dict[str, bool] = {}

    @cached_property
    def _results(self) -> str:
        return "\n".join(map(_plain, self._tool_results))

    def may_repeat(self, written: str) -> bool:
        """True also for text that there was no time to look for."""
        if not (self._results and (plain := _plain(written))):
            return False
        if plain not in self._found:
            if len(self._found) >= max(MIN_SEARCHES, MAX_SEARCHED // len(self._results)):
                return True
            self._found[plain] = plain in self._results
        return self._found[plain]
