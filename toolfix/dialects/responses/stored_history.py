"""The parts of a Responses request that only name what the server is supposed to have stored."""

from itertools import groupby

from toolfix.core.wire_json import Json, fields

_STORED_FIELDS = ("previous_response_id", "conversation")
_REFERENCE = "item_reference"
_REASONING_ID, _TEXT_ID = "rs_", "msg_"


def _members(item: object) -> Json:
    return fields(item) if isinstance(item, dict) else {}


def _kind(item: object) -> str:
    members = _members(item)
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
        has_call = _is_call(after) or (_is_call(before) and after.endswith("_output"))
        spare = (_REASONING_ID, _TEXT_ID) if has_call else (_REASONING_ID,)
        kept += [item for item in run if not (stored and str(_members(item).get("id")).startswith(spare))]
    return items if len(kept) == len(items) else kept


def _is_call(kind: str) -> bool:
    return kind.endswith("_call")


def _items(body: Json) -> list[object]:
    given = body.get("input")
    return [item for item in given if item is not None] if isinstance(given, list) else [given]


def has_spare_references(body: Json) -> bool:
    items = _items(body)
    return without_spare_references(items) is not items


def stored_part(body: Json) -> str | None:
    """The name of the first field or item without which earlier turns would be missing."""
    names = [name for name in _STORED_FIELDS if body.get(name)]
    names += [_kind(item) for item in without_spare_references(_items(body)) if is_stored(item)]
    return names[0] if names else None
