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


class Untyped(str):
    """A value from markup that does not tell `3` from `"3"`: the schema decides."""


class Fraction(float):
    """A number that remembers its spelling, for a schema that wants `1.10` as a string."""

    spelling: str


class NotACall(Exception):
    """Says why a stretch of text stays text."""


class UnknownTool(NotACall):
    def __init__(self, name: str) -> None:
        super().__init__(f"no tool named {name[:80]!r} was offered")
        self.name = name
