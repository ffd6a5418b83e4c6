from dataclasses import dataclass, field
from typing import Any

from toolfix.wire_json import Json, readable

NATIVE = "native"


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    arguments: Json
    format: str = field(default=NATIVE, compare=False)
    repairs: tuple[str, ...] = field(default=(), compare=False)
    # How the arguments fail the tool's schema. It can quote them, so it is not for the log.
    error: str | None = field(default=None, compare=False)
    # A native call as its dialect read it, so that it can be forwarded as it came.
    source: Any = field(default=None, compare=False, repr=False)

    def as_text(self) -> str:
        return readable({"name": self.name, "arguments": self.arguments})
