from collections import deque

RECENT_TURNS = 5
TOO_MANY_FAILURES = 3
CONSTRAINED_TURNS = 20


class OwnCalling:
    """How one model's own tool calling has fared. Where it keeps failing, `auto` constrains every turn."""

    def __init__(self) -> None:
        self._failed: deque[bool] = deque(maxlen=RECENT_TURNS)
        self._constrained_turns = 0

    @property
    def keeps_failing(self) -> bool:
        return sum(self._failed) >= TOO_MANY_FAILURES

    @property
    def deserves_new_chance(self) -> bool:
        return self._constrained_turns >= CONSTRAINED_TURNS

    def forgive(self) -> None:
        self._failed.clear()
        self._constrained_turns = 0

    def note_own_turn(self, *, failed: bool) -> bool:
        """Returns whether this turn is the one that tips the balance."""
        if self.keeps_failing:
            return False  # a turn that could not be constrained, or was under way already
        self._failed.append(failed)
        return self.keeps_failing

    def note_constrained_turn(self) -> None:
        self._constrained_turns += self.keeps_failing
