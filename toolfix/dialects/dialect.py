"""What each API's file provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

from toolfix.core.message import Message
from toolfix.dialects.framing import EVENT, load_event
from toolfix.dialects.neutral import Ending, Part, Record, Request
from toolfix.wire_json import Json


class Writer(ABC):
    """Writes one streamed reply. `record` is where a part came from, if it was in this API's form."""

    def __init__(self, request: Request) -> None:
        self.request = request

    @abstractmethod
    def write(self, part: Part, record: Record | None = None) -> bytes: ...

    @abstractmethod
    def close(self, part: Part, ending: Ending) -> bytes: ...

    @abstractmethod
    def fail(self, message: str) -> bytes:
        """Ends the stream in a way that this API's clients raise."""

    @abstractmethod
    def keepalive(self) -> bytes: ...

    def hand_over(self) -> bytes:
        """Opens what Ollama has opened, before its bytes pass on as they come."""
        return b""


class Dialect(ABC):
    path: ClassVar[str]
    stream_type: ClassVar[str] = "text/event-stream"
    terminator: ClassVar[bytes] = EVENT
    # Whether a parser error shows only as a stream that closes early.
    hides_errors: ClassVar[bool] = True

    @abstractmethod
    def read_request(self, body: Json) -> Request: ...

    @abstractmethod
    def read_history(self, request: Request) -> list[Message]: ...

    @abstractmethod
    def write_turn(
        self, request: Request, messages: list[Message], schema: Json | None, thinks: bool
    ) -> Json:
        """The body of a turn without tools, in the form of `turn_dialect`."""

    @property
    def turn_dialect(self) -> "Dialect":
        return self

    @abstractmethod
    def json_format(self, request: Request) -> Json:
        """The fields that ask for any JSON."""

    def decode(self, frame: bytes) -> Json:
        return load_event(frame)

    @abstractmethod
    def reader(self) -> Callable[[bytes, Json], Record]:
        """Reads the records of one stream, each given raw and decoded."""

    @abstractmethod
    def writer(self, request: Request) -> Writer: ...

    @abstractmethod
    def read_whole(self, raw: bytes, data: Json) -> Record: ...

    @abstractmethod
    def write_whole(self, request: Request, part: Part, ending: Ending) -> Json: ...

    @abstractmethod
    def error_body(self, status: int, message: str) -> Json: ...
