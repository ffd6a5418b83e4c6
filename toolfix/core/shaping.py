"""How far a request has been reshaped, and what a model's refusals have shown."""

from dataclasses import dataclass

PLAIN = "calls and results as text"  # the last rung


@dataclass(frozen=True, slots=True)
class Lesson:
    """A request that still has all of `shapes` after the rungs in `before` needs `rung` too."""

    before: frozenset[str]
    rung: str
    shapes: frozenset[str]


@dataclass(frozen=True, slots=True)
class Shaping:
    known: tuple[Lesson, ...] = ()  # from the model's earlier requests
    rungs: frozenset[str] = frozenset()  # that this request has climbed
    learned: tuple[Lesson, ...] = ()  # these hold once the server accepts the request
    last_error: str = ""

    @property
    def is_plain(self) -> bool:
        return PLAIN in self.rungs
