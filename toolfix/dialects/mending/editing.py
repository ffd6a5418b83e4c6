"""Changes a part of a request by copying only the way to it, and notes what was wrong."""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import groupby
from operator import is_
from typing import Any

from toolfix.core.wire_json import Json, fields


class Notes:
    def __init__(self) -> None:
        self.phrases: dict[str, None] = {}  # for the log, so they quote nothing from the request
        self.any_lost = False
        self.any_waits = False

    def mended[T](self, fault: str, replacement: T) -> T:
        self.phrases[fault] = None
        return replacement

    def if_refused[T](self, fault: str, replacement: T) -> T:
        """For what a newer Ollama takes as it is."""
        self.any_waits = True
        return self.mended(fault, replacement)

    def lost[T](self, fault: str, replacement: T) -> T:
        self.any_lost = True
        return self.if_refused(f"{fault} (could not be restored)", replacement)


# Returns the very same value to leave it alone, and None to remove it.
type Mend = Callable[[Any, Notes], Any]
# Each row is a place in a request and the function that mends it. Rows that can meet apply in order.
type Mends = list[tuple[str, Mend]]


def mended(body: Json, mends: Mends, notes: Notes) -> Json:
    """The very same object if nothing needed mending, or if it is nested too deeply to be walked."""
    try:
        result: Json = _as_one(*mends)(body, notes)
    except RecursionError:
        return body
    return result


@lru_cache(256)
def _as_one(*mends: tuple[str, Mend]) -> Mend:
    """Neighbouring rows share one walk, because every message of a request passes here."""
    steps: list[Mend] = []
    for is_here, rows in groupby(mends, lambda row: not row[0]):
        within: dict[str, Mends] = {}
        for place, mend in rows:
            step, _, rest = place.partition(".")
            within.setdefault(step, []).append((rest, mend))
        if is_here:
            steps += [mend for _, mend in within[""]]
        else:
            steps.append(partial(edit_parts, {step: _as_one(*inner) for step, inner in within.items()}))

    def in_turn(value: Any, notes: Notes) -> Any:
        for step in steps:
            if (value := step(value, notes)) is None:
                break
        return value

    return steps[0] if len(steps) == 1 else in_turn


def edit(value: Any, place: str, mend: Mend, notes: Notes) -> Any:
    """Mends what is at a place such as `messages.*.content`."""
    step, _, rest = place.partition(".")
    inner = (lambda part, notes: edit(part, rest, mend, notes)) if rest else mend
    return edit_parts({step: inner}, value, notes)


def edit_parts(mends: dict[str, Mend], value: Any, notes: Notes) -> Any:
    """Mends fields by name, or with `*` each item of a list. As in Go, case and nulls do not count."""
    if isinstance(value, dict):
        for name, old in value.items():
            mend = None if name == "*" else mends.get(name.lower())
            if mend and old is not None and (new := mend(old, notes)) is not old:
                value = with_field(value, name, new)
    elif isinstance(value, list) and (mend := mends.get("*")):
        items = [mend(item, notes) for item in value]
        return value if all(map(is_, items, value)) else [item for item in items if item is not None]
    return value


def until_refused(mends: Mends) -> Mends:
    """The same rows, which leave a place alone if its mend has to wait for the server's refusal."""
    return [(place, partial(_unless_it_waits, mend)) for place, mend in mends]


def _unless_it_waits(mend: Mend, value: Any, notes: Notes) -> Any:
    trial = Notes()
    new = mend(value, trial)
    if trial.any_waits:
        return value
    notes.phrases |= trial.phrases
    return new


def field(owner: object, name: str) -> Any:
    """None if it is absent, or if the owner is no object."""
    if not isinstance(owner, dict):
        return None
    return owner.get(name) if "".join(owner).islower() else fields(owner).get(name)


def with_field(owner: Json, name: str, value: object) -> Json:
    """A copy in which the field has no other spelling. None removes it."""
    kept = {key: old for key, old in owner.items() if key.lower() != name.lower()}
    return kept if value is None else kept | {name: value}


def without_places(body: Json, *places: str) -> Json:
    for place in places:
        body = edit(body, place, lambda value, notes: None, Notes())
    return body
