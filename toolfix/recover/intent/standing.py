"""Whether the model meant a call, judged by what surrounds it."""

from dataclasses import dataclass
from enum import Enum, auto


class Intent(Enum):
    MEANT = auto()
    UNSURE = auto()  # a doubt, and text where the model cannot be asked
    SHOWN = auto()


@dataclass(frozen=True, slots=True)
class Standing:
    intent: Intent
    rule: str = ""  # it goes into notes and the log, so it quotes nothing


MEANT = Standing(Intent.MEANT)
INDENTED = Standing(Intent.UNSURE, "it is indented like code")
