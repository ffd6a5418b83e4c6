"""The phases of an exchange, and which may follow which. docs/architecture.md draws them."""

from enum import Enum, auto


class Phase(Enum):
    NEW = auto()
    PREPARING = auto()  # the next turn is being written
    WAITING = auto()  # for the head of Ollama's answer
    READING = auto()  # a reply, through the scanner
    REFUSED = auto()  # the body of an error is being collected
    PASSING = auto()  # toolfix could not read the reply, so Ollama's bytes pass as they come
    DONE = auto()


NEXT = {
    Phase.NEW: {Phase.PREPARING, Phase.DONE},
    Phase.PREPARING: {Phase.WAITING, Phase.DONE},
    Phase.WAITING: {Phase.READING, Phase.REFUSED, Phase.PREPARING, Phase.DONE},
    Phase.READING: {Phase.PASSING, Phase.PREPARING, Phase.DONE},
    Phase.REFUSED: {Phase.PASSING, Phase.PREPARING, Phase.DONE},
    Phase.PASSING: {Phase.DONE},
}
