"""What reading a call can give besides plain values: values that need a second look, and failures."""

from typing import Self


class Untyped(str):
    """A value from markup that does not tell `3` from `"3"`: the schema decides."""


class Unclear(str):
    """A string whose backslashes have two readings. It equals the likelier one."""

    other: str

    @classmethod
    def of(cls, likelier: str, other: str) -> Self:
        value = cls(likelier)
        value.other = other
        return value


class Fraction(float):
    """A number that remembers its spelling, for a schema that wants `1.10` as a string."""

    spelling: str


class NotACall(Exception):
    """Says why a stretch of text stays text."""


class Unusable(NotACall):
    """Its syntax is sound as far as it was read, so its end can be found."""


class UnknownTool(Unusable):
    def __init__(self, name: str) -> None:
        super().__init__(f"no tool named {name[:80]!r} was offered")
        self.name = name
