from dataclasses import dataclass, field
from enum import Enum, auto

from toolfix.core.doubt import Readings

MAX_QUOTED = 32 * 1024  # characters of a failed attempt that the model is shown again
ANNOUNCED_CALL = "announced call"


class Question(Enum):
    """What a second try asks."""

    AGAIN = auto()  # for a valid call, or an answer
    REPEAT = auto()  # for the same reply, in a form that the server does not swallow
    HOW = auto()  # for the same call, written so that its values are clear
    WHETHER = auto()  # whether a call was meant at all
    INSTEAD = auto()  # for anything but the call that the model keeps making


@dataclass(frozen=True, slots=True)
class Fault:
    """What went wrong in an attempt, as far as a second try needs to know."""

    kind: str  # free of message content, because it goes into the log and the metrics
    complaint: str  # what the model is told
    written: str = ""  # the failed attempt, as the model is shown it again
    called: tuple[str, ...] = ()  # for each failed call, the offered tool that it named
    question: Question = Question.AGAIN
    readings: Readings = field(default_factory=dict)  # for HOW: each key's possible values
    unshown: str = ""  # for WHETHER: doubtful text that was left out of `written`
    takes_only_calls: bool = False  # the first reply may have been cut, so no text may be joined to it
