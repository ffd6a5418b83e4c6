"""What is known about the size of a model's context."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Loaded:
    """A running model, as /api/ps shows it. The defaults stand for one that is not listed."""

    context: int | None = None
    gpu_share: float | None = None


@dataclass(frozen=True, slots=True)
class KnownContext:
    """What earlier requests have shown about one model. All sizes are in tokens."""

    unraised: Loaded | None = None  # how Ollama loads it when no size is given
    raised_to: int | None = None
    loaded_at: int | None = None  # the last raised size that Ollama did load
    load_failed: bool = False  # it could not load a larger one
    last_estimate: int = 0
    last_count: int = 0  # the true size of that turn's prompt and reply

    @property
    def size(self) -> int | None:
        return self.raised_to or (self.unraised.context if self.unraised else None)


@dataclass(frozen=True, slots=True)
class Sizing:
    """How one request to Ollama was sized."""

    estimate: int
    raised_to: int | None
    forbids_cut: bool
    watches_load: bool  # whether /api/ps is worth reading once Ollama answers
