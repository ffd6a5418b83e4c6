from dataclasses import dataclass, replace

from toolfix.core.context import Sizing
from toolfix.core.message import Message
from toolfix.core.notice import Notice
from toolfix.dialects.chat import CHAT
from toolfix.dialects.dialect import Dialect
from toolfix.wire_json import Json


@dataclass(frozen=True, slots=True)
class Draft:
    """A request to Ollama, while the steps that prepare it work on it."""

    dialect: Dialect
    body: Json
    changes: tuple[str, ...] = ()  # what the steps have done, in words for a person
    is_constrained: bool = False  # by a schema of toolfix's
    asks_for_envelope: bool = False  # for an answer too, which then has to be unwrapped
    wraps_format: bool = False  # an answer comes in the client's format, inside an envelope
    streams_anyway: bool = False  # although the client asked for a whole reply
    correction: str = ""  # what a second try tells the model
    history: tuple[Message, ...] = ()  # the client's, if it offers tools
    sizing: Sizing | None = None
    notices: tuple[Notice, ...] = ()

    def changed(self, change: str, body: Json) -> "Draft":
        return replace(self, body=body, changes=(*self.changes, change))

    def noted(self, notice: Notice) -> "Draft":
        return replace(self, notices=(*self.notices, notice))

    def via_chat(self) -> "Draft":
        """The same request for /api/chat, which takes more fields. Raises ValueError if there is none."""
        if self.dialect is CHAT:
            return self
        if not self.dialect.is_ollamas:
            raise ValueError("only Ollama has /api/chat")
        return replace(self.changed("sent to /api/chat", self.dialect.as_chat(self.body)), dialect=CHAT)

    def with_format(self, schema: Json) -> "Draft":
        if format_fields := self.dialect.format_fields(self.body, schema):
            return replace(self, body=self.body | format_fields)
        return self.via_chat().with_format(schema)
