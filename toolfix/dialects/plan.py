from dataclasses import dataclass, field

from toolfix.core.context import Fitting, KnownContext
from toolfix.core.fault import Fault
from toolfix.core.model import Model
from toolfix.core.settings import Settings
from toolfix.dialects.dialect import Dialect
from toolfix.dialects.neutral import Request


@dataclass(frozen=True, slots=True)
class Plan:
    """All that the steps need to know to write the next request to Ollama."""

    dialect: Dialect  # the client's, like the request and its bytes
    request: Request
    raw: bytes
    settings: Settings
    model: Model = field(default_factory=Model)
    context: KnownContext = field(default_factory=KnownContext)
    fitting: Fitting = field(default_factory=Fitting)
    was_refused: bool = False  # by another server than Ollama, so mending can do no harm
    faults: tuple[Fault, ...] = ()  # one for each attempt so far

    @property
    def fault(self) -> Fault | None:
        """What the next request is to put right, if it is a second try."""
        return self.faults[-1] if self.faults else None
