from mitmproxy import contentviews, http

from toolfix.record.render import render
from toolfix.record.stored import KEY


class ToolfixView(contentviews.Contentview):
    """Shows a flow's record in mitmweb."""

    @property
    def name(self) -> str:
        return "Toolfix"

    def prettify(self, data: bytes, metadata: contentviews.Metadata) -> str:
        if metadata.flow and KEY in metadata.flow.metadata:
            return render(metadata.flow.metadata[KEY])
        return "toolfix has no record of this flow: it is no chat request, or it has not ended yet."

    def render_priority(self, data: bytes, metadata: contentviews.Metadata) -> float:
        has_record = metadata.flow and KEY in metadata.flow.metadata
        return 2 if has_record and isinstance(metadata.http_message, http.Response) else -1
