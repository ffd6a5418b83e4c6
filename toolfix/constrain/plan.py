"""Decides what is sent to Ollama for a request with tools."""

from dataclasses import dataclass
from threading import Lock

from cachetools import LRUCache, cached

from toolfix.constrain import history, prompt
from toolfix.constrain.model import Model
from toolfix.constrain.schema import call_schemas, turn_schema
from toolfix.core import envelope
from toolfix.core.call import Call
from toolfix.core.message import Message
from toolfix.core.settings import FormatMode
from toolfix.core.tool import Tool, ToolChoice
from toolfix.dialects.dialect import Dialect
from toolfix.dialects.neutral import Request
from toolfix.dialects.tool_fields import with_callable_tools
from toolfix.wire_json import SLOT, Json, dump, dump_request

_MAX_QUOTED = 2000  # characters of a failed attempt that the model is shown again
_CACHED_CHARACTERS = 8 * 1024 * 1024


@dataclass(frozen=True, slots=True)
class Turn:
    """One request to Ollama."""

    dialect: Dialect
    body: bytes
    change: str = "unchanged"
    instructions: str = ""
    schema: Json | None = None


@dataclass(frozen=True, slots=True)
class Correction:
    complaint: str
    written: str = ""
    calls: tuple[Call, ...] = ()  # to offered tools, with arguments that fail their schema


@dataclass(frozen=True, slots=True)
class _Prepared:
    described_tools: str
    schema: Json
    encoded_schema: bytes


# Agents send the same tools with every turn.
@cached(
    LRUCache(_CACHED_CHARACTERS, getsizeof=lambda kept: len(kept.described_tools) + len(kept.encoded_schema)),
    key=lambda tools, choice: (*tools, choice),
    lock=Lock(),
)
def _prepare(tools: list[Tool], choice: ToolChoice) -> _Prepared:
    schema = turn_schema(call_schemas(tools), may_answer=choice.mode != "required", parallel=choice.parallel)
    return _Prepared(prompt.describe_tools(tools), schema, dump(schema))


def first_turn(dialect: Dialect, request: Request, body: bytes, model: Model, mode: FormatMode) -> Turn:
    choice = request.choice
    if mode != "off":
        # A constrained turn has no place for other tools, and a stop sequence would act on its envelope.
        would_clash = request.has_format or request.other_tools or request.has_stop
        by_default = mode == "auto" and model.obeys_format and not would_clash
        several = len(request.callable_tools) > 1
        needed = model.lacks_tools or choice.mode == "required"
        if needed or (by_default and several):
            messages = dialect.read_history(request)
            # No messages only loads the model, and a last one by the assistant is to be continued.
            if needed or (messages and messages[-1].role != "assistant"):
                return constrained_turn(dialect, request, model, messages)
    if choice.mode == "none" or choice.names:
        return Turn(dialect, dump(with_callable_tools(request)), "tools narrowed to tool_choice")
    wants_json = mode == "json" and len(request.tools) > 1 and not request.has_format
    if wants_json and (constraint := dialect.json_format(request)):
        return Turn(dialect, dump(request.body | constraint), "JSON format")
    return Turn(dialect, body)


def constrained_turn(
    dialect: Dialect,
    request: Request,
    model: Model,
    messages: list[Message],
    correction: Correction | None = None,
) -> Turn:
    instructions, schema = "", None
    wraps_answers = bool(request.callable_tools) and not request.has_format
    if request.callable_tools and messages:
        prepared = _prepare(request.callable_tools, request.choice)
        wary = correction is not None and not correction.calls
        instructions = prompt.instructions(
            prepared.described_tools, request.choice, wraps_answers=wraps_answers, wary=wary
        )
        if not request.has_format:
            schema = prepared.schema
    if messages:
        messages = history.rewrite(messages, instructions, model.system, wraps_answers=wraps_answers)
    if correction:
        if (
            written := envelope.of_calls(correction.calls) if correction.calls else correction.written
        ).strip():
            messages.append(Message("assistant", written[:_MAX_QUOTED]))
        note = prompt.correction(correction.complaint, request.choice, names_real_tool=bool(correction.calls))
        messages.append(Message("user", note))
    change = "constrained turn" if schema else "prompt alone" if instructions else "tools removed"
    body = dump_request(dialect.write_turn(request, messages, SLOT if schema else None, model.thinks))
    if schema:
        body = body.replace(dump(SLOT), prepared.encoded_schema, 1)
    return Turn(dialect.turn_dialect, body, change, instructions, schema)
