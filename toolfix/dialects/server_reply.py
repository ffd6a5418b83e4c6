"""The bytes of one answer from the server, cut into records."""

from contextlib import suppress

from toolfix.core.wire_json import load_object
from toolfix.dialects.common import error_text
from toolfix.dialects.dialect import Dialect
from toolfix.dialects.framing import Framer
from toolfix.dialects.neutral import Record

UNFINISHED = "Ollama stopped before the end of its reply"


class ServerReply:
    def __init__(self, dialect: Dialect, status: int, *, stream: bool) -> None:
        self.status = status
        self.is_stream = stream and status == 200
        self.framer = Framer(dialect.terminator if self.is_stream else None)
        self._dialect = dialect
        reader = dialect.reader()
        self._decode = reader.decode if self.is_stream else load_object
        self._read = reader.streamed if self.is_stream else reader.whole

    def record(self, frame: bytes) -> Record | None:
        """None if the frame is not JSON."""
        try:
            data = self._decode(frame)
        except ValueError:
            return None
        return self._read(frame, data)

    def last_frame(self, rest: bytes, *, broken: bool) -> bytes | None:
        """The last bytes as a frame, if they are a whole reply or a record that lacks only its line end."""
        if not rest.strip():
            return None
        if not self.is_stream:
            return None if broken else rest
        with suppress(ValueError):
            return rest + self._dialect.terminator if self._decode(rest) else None
        return None

    def error_message(self, body: bytes) -> str:
        message = body[:500].decode(errors="replace") or f"the server answered {self.status}"
        with suppress(ValueError):
            return error_text(load_object(body)) or message
        return message
