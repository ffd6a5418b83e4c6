from toolfix.dialects.dialect import Dialect, Writer
from toolfix.dialects.neutral import Ending, Part, Record, Request
from toolfix.wire_json import dump


class WholeWriter(Writer):
    """Collects a reply that the client asked for in one piece."""

    def __init__(self, request: Request, dialect: Dialect) -> None:
        super().__init__(request)
        self._dialect = dialect
        self._parts: list[Part] = []

    def write(self, part: Part, record: Record | None = None) -> bytes:
        self._parts.append(part)
        return b""

    def close(self, part: Part, ending: Ending) -> bytes:
        data = self._dialect.write_whole(self.request, Part.joined([*self._parts, part]), ending)
        return next((record.raw for record in ending.records if record.data == data), None) or dump(data)

    def fail(self, message: str) -> bytes:
        body = self._dialect.error_body(502, message)
        written = Part.joined(self._parts)
        text = written.text + "".join(call.as_text() for call in written.calls)
        return dump(body | {"partial_text": text} if text else body)

    def keepalive(self) -> bytes:
        return b""
