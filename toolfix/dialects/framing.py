"""Cuts a reply's bytes into records."""

from toolfix.core.wire_json import Json, dump

RECORD_LIMIT = 32 * 1024 * 1024

LINE = b"\n"
EVENT = b"\n\n"


class Framer:
    def __init__(self, terminator: bytes | None) -> None:
        """Without a terminator, the whole body is one record."""
        self._terminator = terminator
        self._pending = bytearray()

    @property
    def overflowing(self) -> bool:
        return len(self._pending) > RECORD_LIMIT

    def feed(self, data: bytes) -> list[bytes]:
        terminator, pending = self._terminator, self._pending
        if terminator is EVENT:
            data = data.replace(b"\r", b"")  # JSON has no raw CR, so this is a CRLF line end
        if terminator and not pending and 0 <= data.find(terminator) == len(data) - len(terminator):
            return [data]  # as with nearly every token
        searched = max(len(pending) - 1, 0)
        pending += data
        if terminator is None or pending.find(terminator, searched) < 0:
            return []
        *frames, rest = bytes(pending).split(terminator)
        pending[:] = rest
        return [frame + terminator for frame in frames]

    def rest(self) -> bytes:
        rest = bytes(self._pending)
        self._pending.clear()
        return rest


def event_data(frame: bytes) -> bytes:
    """The data of a server-sent event; empty for a comment."""
    return b"\n".join([line[5:] for line in frame.split(b"\n") if line.startswith(b"data:")]).strip()


def named_event(data: Json) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (data["type"].encode(), dump(data))
