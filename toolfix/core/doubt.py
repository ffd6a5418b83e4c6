"""The third verdict: reading the reply would be a guess, so the model is asked."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any

type Readings = dict[str, tuple[Any, ...]]


class DoubtKind(Enum):
    HOW = "how"  # it is clearly a call, but a value is unclear
    WHETHER = "whether"  # it names an offered tool, but could as well be part of an answer


@dataclass(frozen=True, slots=True)
class Doubt:
    kind: DoubtKind
    tool: str  # the offered tool's exact name
    rule: str  # free of message content, so it may go into the log
    # For HOW: each argument's one certain value, or its few possible ones, likeliest first.
    # An argument whose values cannot be listed is absent.
    readings: Readings = field(default_factory=dict, hash=False)
    is_markup: bool = field(default=False, compare=False)  # the model's own way to write a call
    named: tuple[str, ...] = field(default=(), compare=False)  # for WHETHER: the tools of all doubtful calls
