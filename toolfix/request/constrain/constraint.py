"""Puts the envelope's schema into a request."""

from dataclasses import replace
from threading import Lock

from cachetools import LRUCache, cached

from toolfix.core.doubt import Readings
from toolfix.core.tool import Tool, ToolChoice
from toolfix.core.wire_json import Json, dump
from toolfix.dialects.common import without
from toolfix.request.constrain.grammar import (
    ANY_CALL_OR_ANSWER,
    MAX_CALLS,
    CallSchemas,
    call_schemas,
    pinned_call,
    turn_schema,
)
from toolfix.request.plan import Draft


# Agents send the same tools with every turn. The key is JSON, because in Python 1 equals True.
@cached(LRUCache(16), key=lambda tools: dump([(tool.name, tool.schema) for tool in tools]), lock=Lock())
def _call_schemas(tools: list[Tool]) -> CallSchemas:
    return call_schemas(tools)


def envelope_schema(tools: list[Tool], choice: ToolChoice, max_calls: int = MAX_CALLS) -> Json:
    most = min(max_calls, MAX_CALLS) if choice.parallel else 1
    return turn_schema(_call_schemas(tools), may_answer=choice.mode != "required", max_calls=most)


def with_envelope(draft: Draft, tools: list[Tool], choice: ToolChoice, max_calls: int = MAX_CALLS) -> Draft:
    return _asking_for(draft, envelope_schema(tools, choice, max_calls))


def with_pinned_call(draft: Draft, tool: Tool, readings: Readings) -> Draft:
    return _asking_for(draft, turn_schema(pinned_call(tool, readings), may_answer=False, max_calls=1))


def with_any_call(draft: Draft) -> Draft:
    return _asking_for(draft, ANY_CALL_OR_ANSWER)


def _asking_for(draft: Draft, schema: Json) -> Draft:
    return replace(with_schema(draft, schema), asks_for_envelope=True)


def with_schema(draft: Draft, schema: Json) -> Draft:
    # Log probabilities would spell out the envelope, which the client never sees.
    body = without(draft.body, "logprobs", "top_logprobs")
    return replace(draft, body=body, is_constrained=True).with_format(schema)
