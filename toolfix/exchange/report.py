"""What happened in one exchange: events for the log and the metrics, and a bounded account for a person."""

import io
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from toolfix.core.call import NATIVE
from toolfix.dialects.neutral import Part
from toolfix.wire_json import Json

MAX_TEXT = 32 * 1024
MAX_EVENTS = 64

type EventKind = Literal["recovered", "repaired", "retried", "limit", "context", "failed", "bug"]


@dataclass(frozen=True, slots=True)
class Event:
    """Holds no message content."""

    kind: EventKind
    detail: str
    label: str = ""  # a call's format, or why a second try was made
    repairs: tuple[str, ...] = ()
    bug: BaseException | None = None


class Excerpt:
    """The start of a text that arrives in pieces."""

    def __init__(self, limit: int = MAX_TEXT) -> None:
        self._room = limit
        self._text = io.StringIO()

    def add(self, text: str) -> None:
        if self._room > 0:
            self._text.write(text[: self._room])
        self._room -= len(text)

    def __str__(self) -> str:
        return self._text.getvalue() + (f"… [{-self._room} more characters]" if self._room < 0 else "")


class Transcript:
    def __init__(self, limit: int = MAX_TEXT) -> None:
        self.text, self.thinking, self.calls = Excerpt(limit), Excerpt(limit), Excerpt()

    def add(self, part: Part) -> None:
        self.text.add(part.text)
        if part.thinking:
            self.thinking.add(part.thinking)
        for call in part.calls:
            self.calls.add(call.as_text() + "\n")


@dataclass(slots=True)
class AttemptReport:
    change: str
    instructions: str
    schema: Json | None
    correction: str = ""
    written: Transcript = field(default_factory=Transcript)
    reason: str | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Report:
    listener: Callable[[Event], None]
    sent: Transcript
    events: list[Event] = field(default_factory=list)
    attempts: list[AttemptReport] = field(default_factory=list)
    error: str = ""

    def tell(self, event: Event) -> None:
        if len(self.events) < MAX_EVENTS:
            self.events.append(event)
        self.listener(event)

    def note_sent(self, part: Part) -> None:
        self.sent.add(part)
        for call in part.calls:
            mended = f" (mended: {', '.join(call.repairs)})" if call.repairs else ""
            flaw = ", which fails its schema" if call.error else ""
            if call.format != NATIVE:
                detail = f"recovered {call.name} from {call.format} text{mended}{flaw}"
                self.tell(Event("recovered", detail, call.format, call.repairs))
            elif call.repairs:
                self.tell(Event("repaired", f"native call to {call.name}{mended}", NATIVE, call.repairs))

    def unsent(self, part: Part) -> Part:
        """A second try's part, without what the client already has."""
        sent = self.sent
        return Part(
            _beyond(str(sent.text), part.text), _beyond(str(sent.thinking), part.thinking), part.calls
        )


def _beyond(sent: str, text: str) -> str:
    said = sent.strip()
    if not said:
        return text
    if text.lstrip().startswith(said):
        rest = text.lstrip()[len(said) :]
        return rest.lstrip() if sent[-1].isspace() else rest
    if not text.strip() or said.startswith((f"{text.strip()} ", f"{text.strip()}\n")):
        return ""
    return text if sent[-1].isspace() or text[0].isspace() else f"\n\n{text}"
