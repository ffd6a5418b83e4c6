"""Which bodies mitmproxy streams, how stream hooks are joined, and how a chat request's body is read."""

import asyncio
from collections.abc import Callable, Iterable

import zstandard
from mitmproxy import ctx, http
from mitmproxy.addons.modifyheaders import parse_modify_spec

# Below this size, the work takes about as long as a model does for a token, and a thread would add a fifth.
LARGE = 1024 * 1024

type Hook = Callable[[bytes], bytes | Iterable[bytes]]


def is_to_be_modified(flow: http.HTTPFlow) -> bool:
    """mitmproxy's `modify_body` can edit only a body that is not streamed."""
    return any(parse_modify_spec(spec, True).matches(flow) for spec in ctx.options.modify_body)


async def unpacked(request: http.Request, limit: int) -> bytes:
    """The body, or its first `limit` + 1 bytes. Ollama takes no encoding but zstd."""
    body = request.raw_content or b""
    if request.headers.get("Content-Encoding", "").strip().lower() != "zstd":
        return body
    try:
        reader = zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True)
        return await asyncio.to_thread(reader.read, limit + 1)
    except zstandard.ZstdError:
        return body


def apply_hook(request: http.Request, others: Hook | bool) -> None:
    """Runs another addon's stream function over a body that was not streamed after all."""
    if callable(others) and request.raw_content:
        hook = chained(others, False)
        request.raw_content = b"".join(hook(request.raw_content) + hook(b""))
        if "Content-Length" in request.headers:
            request.headers["Content-Length"] = str(len(request.raw_content))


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


async def in_thread_if_large[T](size: int, work: Callable[[], T]) -> T:
    """Does work on a large input in a thread, so that other streams go on meanwhile."""
    return await asyncio.to_thread(work) if size > LARGE else work()
