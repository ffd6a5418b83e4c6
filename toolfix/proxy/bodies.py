"""Which bodies mitmproxy streams, and how a chat request's is read."""

import zstandard
from mitmproxy import ctx, http
from mitmproxy.addons.modifyheaders import parse_modify_spec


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
