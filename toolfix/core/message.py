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
    tool_name: str = ""
    source: Json | None = None  # written back as it is, if the message is not rewritten
