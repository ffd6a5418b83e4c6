from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from toolfix.core.call import Call
from toolfix.wire_json import Json


@dataclass(frozen=True, slots=True)
class Message:
    role: str
    text: str = ""
    images: tuple[Any, ...] = ()  # in the form that the dialect writes them
    thinking: str = ""
    calls: tuple[Call, ...] = ()
    call_ids: tuple[str, ...] = ()  # of its calls; for a result, of the call that it answers
    source: Json | None = None  # written back as it is, if the message is not rewritten

    @classmethod
    def joined(cls, messages: "list[Message]") -> "Message":
        """Neighbouring messages as one, under the role of the first."""
        if len(messages) == 1:
            return messages[0]
        return cls(
            messages[0].role,
            "\n\n".join(message.text for message in messages if message.text),
            tuple(image for message in messages for image in message.images),
            "\n\n".join(message.thinking for message in messages if message.thinking),
            tuple(call for message in messages for call in message.calls),
            tuple(call_id for message in messages if message.calls for call_id in message.call_ids),
        )


def tool_results(history: Sequence[Message]) -> list[str]:
    return [message.text for message in history if message.role == "tool"]
