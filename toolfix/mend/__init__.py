"""Mends the tools, history and thinking settings that Ollama would refuse, and nothing that it accepts."""

from dataclasses import dataclass

from toolfix.mend.editing import Notes, edit
from toolfix.mend.steps import STEPS
from toolfix.mend.thinking import without_thinking
from toolfix.wire_json import Json

__all__ = ["Mended", "mend", "without_thinking"]


@dataclass(frozen=True, slots=True)
class Mended:
    body: Json  # the very same object if nothing needed mending
    notes: tuple[str, ...] = ()  # for the log, so they quote nothing from the request
    lost: bool = False  # whether a note says that content could not be restored


def mend(path: str, body: Json) -> Mended:
    notes, mended = Notes(), body
    try:
        for place, mender in STEPS[path]:
            mended = edit(mended, place, mender, notes)
    except RecursionError:
        return Mended(body)
    return Mended(mended, tuple(notes.phrases), notes.any_lost)
