"""Mends the tools, history and thinking settings that Ollama would refuse, and the content that it skips."""

from dataclasses import dataclass, replace

from toolfix.core.tool import Tool
from toolfix.core.wire_json import Json
from toolfix.dialects.mending import tool_schemas
from toolfix.dialects.mending.editing import Notes, edit
from toolfix.dialects.mending.rows import SKIPPED, STEPS, Steps
from toolfix.dialects.mending.thinking_settings import without_thinking

__all__ = ["Mended", "mend", "mend_tool", "spell_out", "without_thinking"]


@dataclass(frozen=True, slots=True)
class Mended:
    body: Json  # the very same object if nothing needed mending
    notes: tuple[str, ...] = ()  # for the log, so they quote nothing from the request
    lost: bool = False  # whether a note says that content could not be restored


def mend(path: str, body: Json) -> Mended:
    """Changes nothing that Ollama accepts."""
    return _apply(STEPS[path], body)


def spell_out(path: str, body: Json) -> Mended:
    """Turns what Ollama would skip into what it reads."""
    return _apply(SKIPPED.get(path, []), body)


def mend_tool(tool: Tool) -> Tool:
    """The tool with the schema that the client meant."""
    return replace(tool, schema=_apply([("", tool_schemas.parameters)], tool.schema).body)


def _apply(steps: Steps, body: Json) -> Mended:
    notes, mended = Notes(), body
    try:
        for place, mender in steps:
            mended = edit(mended, place, mender, notes)
    except RecursionError:
        return Mended(body)
    return Mended(mended, tuple(notes.phrases), notes.any_lost)
