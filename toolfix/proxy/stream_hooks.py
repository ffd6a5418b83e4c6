"""Joins toolfix's stream hook with another addon's."""

from collections.abc import Callable, Iterable

type Hook = Callable[[bytes], bytes | Iterable[bytes]]


def _chunks(output: bytes | Iterable[bytes]) -> list[bytes]:
    # An empty chunk would end a chunked reply.
    return [chunk for chunk in ([output] if isinstance(output, bytes) else output) if chunk]


def chained(first: Hook | bool, second: Hook | bool) -> Callable[[bytes], list[bytes]]:
    """The second sees what the first lets through. Like mitmproxy, it marks the end with empty bytes."""

    def hook(data: bytes) -> list[bytes]:
        chunks = _chunks(first(data) if callable(first) else data)
        if not callable(second):
            return chunks
        return [output for chunk in (chunks if data else [*chunks, b""]) for output in _chunks(second(chunk))]

    return hook
