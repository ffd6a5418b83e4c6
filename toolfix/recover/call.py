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
