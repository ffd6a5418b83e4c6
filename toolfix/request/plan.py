"""What the steps know about a request, and the draft that they make of it."""

from dataclasses import dataclass, field, replace

from toolfix.core.context_facts import Fitting, KnownContext, Sizing
from toolfix.core.fault import Fault
from toolfix.core.message import Message
from toolfix.core.model import Model
from toolfix.core.notice import Notice
from toolfix.core.settings import Settings
from toolfix.core.wire_json import Json
from toolfix.dialects.chat.chat_api import CHAT
from toolfix.dialects.dialect import Dialect
from toolfix.dialects.neutral import Request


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
        if not self.dialect.server_is_ollama:
            raise ValueError("only Ollama has /api/chat")
        return replace(self.changed("sent to /api/chat", self.dialect.as_chat(self.body)), dialect=CHAT)

    def with_format(self, schema: Json) -> "Draft":
        if format_fields := self.dialect.format_fields(self.body, schema):
            return replace(self, body=self.body | format_fields)
        return self.via_chat().with_format(schema)


@dataclass(frozen=True, slots=True)
class Plan:
    """All that the steps need to know to write the next request to Ollama."""

    dialect: Dialect  # the client's, like the request and its bytes
    request: Request
    raw: bytes
    settings: Settings
    model: Model = field(default_factory=Model)
    context: KnownContext = field(default_factory=KnownContext)
    fitting: Fitting = field(default_factory=Fitting)
    was_refused: bool = False  # by another server than Ollama, so mending can do no harm
    faults: tuple[Fault, ...] = ()  # one for each attempt so far

    @property
    def fault(self) -> Fault | None:
        """What the next request is to put right, if it is a second try."""
        return self.faults[-1] if self.faults else None
