"""Which bodies mitmproxy streams, and how a chat request's is read."""

import zstandard
from mitmproxy import ctx, http
from mitmproxy.addons.modifyheaders import parse_modify_spec

from toolfix.proxy.stream_hooks import Hook, chained


def is_to_be_modified(flow: http.HTTPFlow) -> bool:
    """mitmproxy's `modify_body` can edit only a body that is not streamed."""
    return any(parse_modify_spec(spec, True).matches(flow) for spec in ctx.options.modify_body)


def unpacked(request: http.Request, limit: int) -> bytes:
    """The body, or its first `limit` + 1 bytes. Ollama takes no encoding but zstd."""
    body = request.raw_content or b""
    if request.headers.get("Content-Encoding", "").strip().lower() != "zstd":
        return body
    try:
        return zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True).read(limit + 1)
    except zstandard.ZstdError:
        return body


def apply_hook(request: http.Request, others: Hook | bool) -> None:
    """Runs another addon's stream function over a body that was not streamed after all."""
    if callable(others) and request.raw_content:
        hook = chained(others, False)
        request.raw_content = b"".join(hook(request.raw_content) + hook(b""))
        if "Content-Length" in request.headers:
            request.headers["Content-Length"] = str(len(request.raw_content))
