"""How much a model is asked to think, and where its earlier thinking is found."""

from typing import Any

from toolfix.core.wire_json import Json, fields
from toolfix.dialects.mending.editing import Notes, edit, field, with_field
from toolfix.dialects.translation import LATER_LEVELS, THINK_LEVELS

UNREAD_THINKING = "earlier thinking under a key that Ollama does not read"
_THINKING_KEYS = ("reasoning_content", "reasoning", "thinking")
_FAULT = "a thinking setting that Ollama does not know"
_THINK: dict[str, bool | str | None] = {
    **{level: level for level in THINK_LEVELS},
    **LATER_LEVELS,
    **dict.fromkeys(("true", "1", "on", "enabled"), True),
    **dict.fromkeys(("false", "0", "off", "disabled", "none"), False),
    **dict.fromkeys(("", "auto", "default", "adaptive"), None),
}


def think(value: object, notes: Notes) -> object:
    """/api/chat's setting. A word that is unknown here may be known to a newer Ollama, so it stays."""
    if isinstance(value, bool) or value in THINK_LEVELS or (word := _word(value)) not in _THINK:
        return value
    return _level(value, _THINK[word], notes)


def effort(value: object, notes: Notes) -> object:
    if value in ("", "none", *THINK_LEVELS) or (word := _word(value)) not in _THINK:
        return value
    meant = _THINK[word]
    return _level(value, "medium" if meant is True else "none" if meant is False else meant, notes)


def _level(given: object, meant: object, notes: Notes) -> object:
    return notes.if_refused(_FAULT, meant) if str(given) in LATER_LEVELS else notes.mended(_FAULT, meant)


def reasoning(value: object, notes: Notes) -> Any:
    if isinstance(value, dict):
        return edit(value, "effort", effort, notes)
    return notes.mended(_FAULT, {"effort": effort(value, notes)}) if _word(value) in _THINK else value


def reasoning_effort(body: Json, notes: Notes) -> Any:
    """Beside `reasoning`, Ollama checks only that this field is a string."""
    if field(body, "reasoning") is not None and isinstance(field(body, "reasoning_effort"), str):
        return body
    return edit(body, "reasoning_effort", effort, notes)


def switch(value: object, notes: Notes) -> object:
    """/v1/messages' setting."""
    if (word := _word(value)) not in _THINK:
        return value
    meant = _THINK[word]
    return notes.mended(_FAULT, None if meant is None else {"type": "enabled" if meant else "disabled"})


def earlier_thinking(turn: Any, notes: Notes, *, key: str) -> Any:
    """Clients send a turn's thinking back under any of these keys, and Ollama reads only `key`."""
    members = fields(turn) if isinstance(turn, dict) else {}
    if members.get(key) or members.keys().isdisjoint(_THINKING_KEYS):
        return turn
    thinking = next((t for t in map(members.get, _THINKING_KEYS) if isinstance(t, str) and t.strip()), None)
    return notes.mended(UNREAD_THINKING, with_field(turn, key, thinking)) if thinking else turn


def _word(value: object) -> str:
    return str(value).strip().lower()
