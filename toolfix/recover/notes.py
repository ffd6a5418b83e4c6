"""Says which rule decided about text that resembled a call. Other text gets no note."""

import regex

from toolfix.recover.cursor import NAME, Cursor
from toolfix.recover.markers import OPENER
from toolfix.recover.tools import Toolset

MAX_NOTES = 20
_NAME_REACH = 160

_NAME_KEY = r"""["'](?:name|tool|tool_name|function|action)["']\s?:"""
_CALL_SHAPE = rf"""{_NAME_KEY}\s?["']{NAME}["'],\s{{0,16}}["'](?:arguments|parameters)["']"""
_HINT = regex.compile(rf"(?P<shape>{_CALL_SHAPE})|{_NAME_KEY}|\[{NAME}\(|{OPENER.pattern}")
_WORD = regex.compile(r"[\w.-]+")


class Notes:
    def __init__(self, cursor: Cursor, tools: Toolset) -> None:
        self._cursor = cursor
        self._tools = tools
        self._notes: dict[str, None] = {}
        self._watched_from = 0
        self._saw_call = False

    def all(self) -> list[str]:
        return list(self._notes)

    def add(self, note: str) -> None:
        if len(self._notes) < MAX_NOTES:
            self._notes[note] = None

    def watch(self) -> None:
        """Starts a stretch for `add_if_call_seen`. The stretch is neither held nor stored."""
        self._watched_from, self._saw_call = self._cursor.position, False
        self._cursor.trail.before_forgetting = self._look

    def add_if_call_seen(self, note: str) -> None:
        self._cursor.trail.before_forgetting = None
        if note in self._notes:
            return
        if self._saw_call or self._resembles_call(self._cursor.since(self._watched_from)):
            self.add(note)

    def _look(self, text: str, position: int) -> None:
        watched = text[max(self._watched_from - position, 0) :]
        self._saw_call = self._saw_call or self._resembles_call(watched)

    def _resembles_call(self, text: str) -> bool:
        """Markup or a key for a name must stand close to the name of an offered tool."""
        return any(
            hint["shape"]
            or any(map(self._tools.find, _WORD.findall(text, hint.start(), hint.end() + _NAME_REACH)))
            for hint in _HINT.finditer(text)
        )
