"""What each API's folder provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import ClassVar

from toolfix.core.message import Message
from toolfix.core.settings import Think
from toolfix.core.wire_json import Json, dump, load_object, typed
from toolfix.dialects.common import at_least, openai_error, without
from toolfix.dialects.framing import EVENT, event_data
from toolfix.dialects.mending.editing import Mends, field
from toolfix.dialects.neutral import Ending, Part, Record, Request

_TEMPLATE = "chat_template_kwargs"


class Reader(ABC):
    """Reads the records of one reply, each given raw and decoded."""

    def decode(self, frame: bytes) -> Json:
        return load_object(data) if (data := event_data(frame)) else {}

    @abstractmethod
    def streamed(self, raw: bytes, data: Json) -> Record: ...

    @abstractmethod
    def whole(self, raw: bytes, data: Json) -> Record: ...


class Writer(ABC):
    """Writes one reply. `record` is where a part came from, if it was in this API's form."""

    def __init__(self, request: Request, dialect: "Dialect") -> None:
        self.request = request
        self.dialect = dialect

    @abstractmethod
    def whole(self, part: Part, ending: Ending) -> Json:
        """The reply in one piece. All the other methods write a stream."""

    @abstractmethod
    def write(self, part: Part, record: Record | None = None) -> bytes: ...

    @abstractmethod
    def close(self, part: Part, ending: Ending) -> bytes: ...

    @abstractmethod
    def fail(self, message: str) -> bytes:
        """Ends the stream in a way that this API's clients raise."""

    def overflow(self, message: str) -> bytes:
        """Ends the stream in a way that makes this API's agents compact their history."""
        return self.fail(message)

    @abstractmethod
    def keepalive(self) -> bytes: ...

    def hand_over(self) -> bytes:
        """Opens what Ollama has opened, before its bytes pass on as they come."""
        return b""


class Dialect(ABC):
    path: ClassVar[str]
    reader: ClassVar[type[Reader]]
    writer: ClassVar[type[Writer]]
    as_chat: Callable[[Json], Json]  # gives the request that Ollama would make of this one for /api/chat
    history_key: ClassVar[str] = "messages"
    streams_by_default: ClassVar[bool] = False
    stream_type: ClassVar[str] = "text/event-stream"
    terminator: ClassVar[bytes] = EVENT
    mends: ClassVar[Mends]  # for what Ollama would refuse
    skipped_content: ClassVar[Mends] = []  # for what Ollama would accept, and keep from the model
    hides_errors: ClassVar[bool] = True  # a parser's error shows only as a stream that closes early
    forgives_thinking: ClassVar[bool] = False  # a model that cannot think may be asked to
    server_is_ollama: ClassVar[bool] = True  # else the server has none of Ollama's own routes
    applies_format: ClassVar[bool] = True  # whether `format_fields` can be relied on, with a fitting model
    applies_clients_format: ClassVar[bool] = True  # the same for the field that a client uses
    between_parts: ClassVar[str] = ""  # what the server puts between the texts of one message
    runs_search: ClassVar[bool] = False  # whether Ollama has a built-in web search on this route
    streams_overflow: ClassVar[bool] = False  # whether clients know an overflow only inside a stream

    def __init__(self, on_other_server: "Dialect | None" = None) -> None:
        self.on_other_server = on_other_server  # this API as llama-server, LM Studio and vLLM speak it

    @abstractmethod
    def read_request(self, body: Json, as_sent: Json) -> Request:
        """Reads the tools and the settings of the mended `body`."""

    def with_plain_tools(self, body: Json) -> Json:
        """The body with this API's own kinds of tool as functions; the very same if it has none."""
        return body

    @abstractmethod
    def without_thinking(self, body: Json) -> Json:
        """For a model that cannot think. It is the very same body if no thinking was asked for."""

    @abstractmethod
    def with_thinking(self, body: Json, think: Think) -> Json: ...

    def asks_for_thinking(self, body: Json) -> bool:
        return (
            self.without_thinking(body) is not body or field(body.get(_TEMPLATE), "enable_thinking") is True
        )

    def with_temperature(self, body: Json, least: float) -> Json:
        return at_least(body, "temperature", least)

    @abstractmethod
    def read_history(self, body: Json) -> list[Message]: ...

    def with_history(self, body: Json, messages: list[Message]) -> Json:
        """The body with these messages in place of its own."""
        return self.with_more_history(body | {"messages": []}, messages)

    def with_more_history(self, body: Json, messages: list[Message]) -> Json:
        """The body with these messages after its own, which stay exactly as they are."""
        more = (item for message in messages for item in self.write_message(message))
        return body | {self.history_key: [*self.history_items(body), *more]}

    def history_items(self, body: Json) -> list[object]:
        return typed(body, self.history_key, [])

    @abstractmethod
    def write_message(self, message: Message) -> Iterator[Json]: ...

    def format_fields(self, body: Json, schema: Json) -> Json:
        """The fields that constrain the reply to a schema; none if this API cannot."""
        return {}

    def json_format(self, body: Json) -> Json:
        """The fields that ask for any JSON."""
        return {}

    def stream_fields(self) -> Json:
        """The fields that ask for a stream with its token counts."""
        return {"stream": True}

    def error_body(self, status: int, message: str) -> Json:
        return openai_error(status, message)

    def overflow_body(self, message: str) -> Json:
        return self.error_body(400, message)


class OtherServer(Dialect):
    """What all servers but Ollama have in common."""

    server_is_ollama = False
    hides_errors = False
    between_parts = "\n"

    def with_thinking(self, body: Json, think: Think) -> Json:
        """llama-server and vLLM leave it to the model's template."""
        level = {} if think in ("on", "off") else {"reasoning_effort": think}
        given = without(typed(body, _TEMPLATE, {}), "reasoning_effort")
        body = without(body, "reasoning", "reasoning_effort", "thinking")
        return body | {_TEMPLATE: given | {"enable_thinking": think != "off"} | level}


class WholeWriter(Writer):
    """Collects a reply that the client asked for in one piece."""

    def __init__(self, request: Request, dialect: Dialect) -> None:
        super().__init__(request, dialect)
        self._parts: list[Part] = []

    def whole(self, part: Part, ending: Ending) -> Json:
        return self.dialect.writer(self.request, self.dialect).whole(part, ending)

    def write(self, part: Part, record: Record | None = None) -> bytes:
        self._parts.append(part)
        return b""

    def close(self, part: Part, ending: Ending) -> bytes:
        data = self.whole(Part.joined([*self._parts, part]), ending)
        return next((record.raw for record in ending.records if record.data == data), None) or dump(data)

    def fail(self, message: str) -> bytes:
        body = self.dialect.error_body(502, message)
        written = Part.joined(self._parts)
        text = written.text + "".join(call.as_text() for call in written.calls)
        return dump(body | {"partial_text": text} if text else body)

    def keepalive(self) -> bytes:
        return b""
