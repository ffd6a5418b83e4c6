"""The parts of a Responses request that only name what the server is supposed to have stored."""

from itertools import groupby

from toolfix.core.wire_json import Json, fields

_STORED_FIELDS = ("previous_response_id", "conversation")
_REFERENCE = "item_reference"
_REASONING_ID, _TEXT_ID = "rs_", "msg_"


def _kind(item: object) -> str:
    members = fields(item) if isinstance(item, dict) else {}
    return _REFERENCE if members.keys() == {"id"} else str(members.get("type", "")).lower()


def is_stored(item: object) -> bool:
    return _kind(item) == _REFERENCE


def without_spare_references(items: list[object]) -> list[object]:
    """Drops the references to reasoning, and to the text that came with a call that is present.

    The Vercel AI SDK sends both by default. Without them, the model still has every call and result.
    """
    runs = [(stored, list(run)) for stored, run in groupby(items, is_stored)]
    kept: list[object] = []
    for index, (stored, run) in enumerate(runs):
        before = _kind(runs[index - 1][1][-1]) if index else ""
        after = _kind(runs[index + 1][1][0]) if index + 1 < len(runs) else ""
        has_call = after.endswith("_call") or (before.endswith("_call") and after.endswith("_output"))
        spare = (_REASONING_ID, _TEXT_ID) if has_call else (_REASONING_ID,)
        kept += [item for item in run if not (stored and str(fields(item).get("id")).startswith(spare))]
    return items if len(kept) == len(items) else kept


def references(body: Json) -> tuple[bool, str | None]:
    """Whether some can be spared, and the first that stands for turns which would be missing."""
    given = body.get("input")
    items = [item for item in given if item is not None] if isinstance(given, list) else [given]
    needed = without_spare_references(items)
    names = [name for name in _STORED_FIELDS if body.get(name)] + [_REFERENCE] * any(map(is_stored, needed))
    return needed is not items, next(iter(names), None)
