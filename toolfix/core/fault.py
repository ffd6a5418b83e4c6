from dataclasses import dataclass

MAX_QUOTED = 2000  # characters of a failed attempt that the model is shown again


@dataclass(frozen=True, slots=True)
class Fault:
    """What went wrong in an attempt, as far as a second try needs to know."""

    kind: str  # free of message content, because it goes into the log and the metrics
    complaint: str  # what the model is told
    written: str = ""  # the failed attempt, as the model is shown it again
    called: tuple[str, ...] = ()  # for each failed call, the offered tool that it named
