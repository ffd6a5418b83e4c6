"""The two forms of a reasoning item. A client sends it back as it got it, and a server takes only its own."""

from collections.abc import Callable
from dataclasses import dataclass

from toolfix.wire_json import Json


@dataclass(frozen=True, slots=True)
class ReasoningForm:
    event: str  # without `.delta` or `.done`
    index: str  # the field that numbers an item's parts
    members: Callable[[str], Json]

    def item(self, item_id: str, text: str) -> Json:
        return {"id": item_id, "type": "reasoning"} | self.members(text)


AS_SUMMARY = ReasoningForm(
    "response.reasoning_summary_text",
    "summary_index",
    lambda text: {"summary": [{"type": "summary_text", "text": text}], "encrypted_content": text},
)
AS_CONTENT = ReasoningForm(
    "response.reasoning_text",
    "content_index",
    lambda text: {"summary": [], "content": [{"type": "reasoning_text", "text": text}]},
)
FORM_OF_DELTA = {f"{form.event}.delta": form for form in (AS_SUMMARY, AS_CONTENT)}
