"""Bounds the memory that mitmweb spends on Ollama's flows."""

from mitmproxy import ctx, http

from toolfix.core.wire_json import dump
from toolfix.proxy.watching.marks import is_marked_by_user
from toolfix.record.stored import KEY

MAX_FLOWS = 500
MAX_BYTES = 64 * 1024 * 1024


def flows_are_kept() -> bool:
    return ctx.master.addons.get("view") is not None or bool(ctx.options.save_stream_file)


class KeptFlows:
    def __init__(self) -> None:
        self._sizes: dict[str, int] = {}  # by flow id, the oldest first

    def add(self, flow: http.HTTPFlow) -> None:
        """Takes a flow that has ended, and drops the oldest ones that the user has not marked."""
        if (view := ctx.master.addons.get("view")) is None:
            return
        messages = filter(None, (flow.request, flow.response))
        self._sizes.pop(flow.id, None)
        size = sum(len(message.raw_content or b"") for message in messages)
        size += len(dump(flow.metadata.get(KEY)))
        while self._sizes and (len(self._sizes) >= MAX_FLOWS or sum(self._sizes.values()) + size > MAX_BYTES):
            oldest = view.get_by_id(oldest_id := next(iter(self._sizes)))
            del self._sizes[oldest_id]
            if oldest and not (oldest.live or is_marked_by_user(oldest)):
                view.remove([oldest])
        self._sizes[flow.id] = size
