"""What goes into an exchange, and what comes out of it."""

from dataclasses import dataclass

from toolfix.core.context import Loaded
from toolfix.core.model import Model
from toolfix.dialects.plan import Plan
from toolfix.exchange.steps import Turn

type Headers = tuple[tuple[str, str], ...]


@dataclass(frozen=True, slots=True)
class Start:
    model: Model


@dataclass(frozen=True, slots=True)
class Asked:
    """This turn is on its way to Ollama."""

    turn: Turn


@dataclass(frozen=True, slots=True)
class Head:
    status: int
    headers: Headers = ()
    loaded: Loaded | None = None  # if the turn watches the model's load


@dataclass(frozen=True, slots=True)
class Data:
    data: bytes


@dataclass(frozen=True, slots=True)
class End:
    broken: str | None = None  # why the connection to Ollama failed, if it did


@dataclass(frozen=True, slots=True)
class Tick:
    """The client has heard nothing for as long as `toolfix_keepalive` allows."""


@dataclass(frozen=True, slots=True)
class Stop:
    """toolfix is shutting down."""


type Event = Start | Asked | Head | Data | End | Tick | Stop


@dataclass(frozen=True, slots=True)
class Ask:
    """Hang up on any earlier turn, prepare one from this plan, and send it."""

    plan: Plan


@dataclass(frozen=True, slots=True)
class SendHead:
    status: int
    headers: Headers | None  # Ollama's, or None if it has not answered yet
    content_type: str | None  # in place of Ollama's
    length: int | None = None


@dataclass(frozen=True, slots=True)
class Send:
    data: bytes


@dataclass(frozen=True, slots=True)
class Finish:
    """The client's reply is complete."""


type Action = Ask | SendHead | Send | Finish
