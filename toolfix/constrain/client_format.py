"""A request with tools and a format of the client's own, whose grammar leaves no room for a call."""

from contextlib import suppress

from toolfix.constrain.schema import answer_schema
from toolfix.core.envelope import VALUE
from toolfix.core.notice import Notice
from toolfix.dialects.common import without
from toolfix.dialects.draft import Draft
from toolfix.wire_json import Json

NO_CALL_POSSIBLE = Notice(
    "hint",
    "a request has tools and its own format, so no call is possible unless the format happens to fit one: "
    "set toolfix_calls_with_format=true to allow both",
)
_PLACE = "answer"


def applied_format(draft: Draft) -> Json | None:
    """The schema that Ollama would apply. It ignores some of the /v1 spellings."""
    with suppress(ValueError):
        wanted = draft.dialect.as_chat(draft.body).get("format")
        return {"type": "object"} if wanted == "json" else wanted if isinstance(wanted, dict) else None
    return None


def either(calls: Json, answer: Json) -> Json:
    """The client's answer is wrapped too: a small model that need not decide first never calls."""
    branches = [answer_schema(VALUE, {"$ref": f"#/$defs/{_PLACE}"}), without(calls, "$defs", "$comment")]
    definitions = calls["$defs"] | {_PLACE: _moved(without(answer, "$schema", "$id"))}
    return {"anyOf": branches, "$defs": definitions} | (
        {"$comment": calls["$comment"]} if "$comment" in calls else {}
    )


def _moved(schema: object) -> object:
    """The schema, with its references to itself pointing at its new place."""
    if isinstance(schema, list):
        return list(map(_moved, schema))
    if not isinstance(schema, dict):
        return schema
    moved = {key: _moved(part) for key, part in schema.items()}
    if isinstance(reference := schema.get("$ref"), str) and reference.startswith("#"):
        moved["$ref"] = f"#/$defs/{_PLACE}{reference[1:]}"
    return moved
