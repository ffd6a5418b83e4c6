"""Puts the envelope's schema into a request."""

from dataclasses import replace
from threading import Lock

from cachetools import LRUCache, cached

from toolfix.core.tool import Tool, ToolChoice
from toolfix.core.wire_json import Json, dump
from toolfix.dialects.common import without
from toolfix.request.constrain.grammar import MAX_CALLS, CallSchemas, call_schemas, turn_schema
from toolfix.request.plan import Draft, ReplyForm


# Agents send the same tools with every turn. The key is JSON, because in Python 1 equals True.
@cached(LRUCache(16), key=lambda tools: dump([(tool.name, tool.schema) for tool in tools]), lock=Lock())
def _call_schemas(tools: list[Tool]) -> CallSchemas:
    return call_schemas(tools)


def envelope_schema(tools: list[Tool], choice: ToolChoice, max_calls: int = MAX_CALLS) -> Json:
    most = min(max_calls, MAX_CALLS) if choice.parallel else 1
    return turn_schema(_call_schemas(tools), may_answer=choice.mode != "required", max_calls=most)


def with_schema(draft: Draft, schema: Json, form: ReplyForm = ReplyForm.ENVELOPE) -> Draft:
    # Log probabilities would spell out the envelope, which the client never sees.
    body = without(draft.body, "logprobs", "top_logprobs")
    return replace(draft, body=body, reply_form=form).with_format(schema)
