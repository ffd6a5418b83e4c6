"""What a server refuses before it generates, and how the request is sent again. A new case is a row."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from toolfix.context import learning
from toolfix.context.sizing import USUAL_CONTEXT, ceiling, larger_size
from toolfix.core.context import Loaded
from toolfix.core.notice import Notice
from toolfix.dialects.plan import Plan
from toolfix.exchange.faults import is_parser_error
from toolfix.exchange.result import Result
from toolfix.mend import mend

_FREE_MEMORY = "a larger one did not load, so free some memory or use a smaller model"
_TOO_LONG = re.compile(r"exceeds the (?:available )?context|longer than the context")
# How vLLM, llama-server and LM Studio refuse tools, or this way of choosing one.
_NO_TOOLS = re.compile(r"--tool-call-parser|requires --jinja|Invalid tool_choice")
_BAD_REQUEST = (400, 422, 500)
_NO_MEMORY = re.compile(r"memory|alloc|\boom\b|resource", re.IGNORECASE)
_NO_LOAD = re.compile(r"load|runner|llama-server (?:process|exited)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Resend:
    """Nothing was generated, so this is no second try. Each row changes the plan so that it cannot recur."""

    plan: Plan
    warnings: tuple[Notice, ...] = ()


def _says(result: Result, ending: str) -> bool:
    return result.status == 400 and (result.error or "").endswith(ending)


def _other_server_refused(result: Result, plan: Plan) -> bool:
    return result.status in _BAD_REQUEST and not plan.dialect.is_ollamas


def _no_tool_support(result: Result, plan: Plan) -> Resend | None:
    is_refused = _says(result, "does not support tools") or (
        _other_server_refused(result, plan) and _NO_TOOLS.search(result.error or "")
    )
    if is_refused and plan.settings.format != "off" and not plan.model.lacks_tools:
        return Resend(replace(plan, model=replace(plan.model, lacks_tools=True)))
    return None


def _odd_shapes(result: Result, plan: Plan) -> Resend | None:
    """Another server may take what Ollama refuses, so it gets a mended request only after its own refusal."""
    if plan.was_refused or not _other_server_refused(result, plan):
        return None
    with suppress(ValueError):
        body = plan.dialect.with_plain_tools(plan.request.body)
        if mend(plan.dialect.path, body).body is not body:
            return Resend(replace(plan, was_refused=True))
    return None


def _no_thinking(result: Result, plan: Plan) -> Resend | None:
    if _says(result, "does not support thinking") and not plan.model.lacks_thinking:
        return Resend(replace(plan, model=replace(plan.model, lacks_thinking=True)))
    return None


def _context_too_small(result: Result, plan: Plan) -> Resend | None:
    sizing = result.sizing
    if not (sizing and sizing.forbids_cut and result.status != 200 and _TOO_LONG.search(result.error or "")):
        return None
    known = plan.context
    if (known.raised_to or 0) > (sizing.raised_to or 0):
        return Resend(plan)  # another request has raised it meanwhile
    if not known.size:
        plan = replace(plan, context=replace(known, unraised=Loaded(USUAL_CONTEXT)))
    refused_at = plan.context.size or USUAL_CONTEXT
    if size := larger_size(max(sizing.estimate, refused_at), plan):
        return Resend(replace(plan, context=replace(known, raised_to=size)))
    if ceiling(plan) == plan.model.largest_context:
        remedy = "that is this model's maximum, so shorten the conversation or choose another model"
    elif ceiling(plan) == plan.settings.context:
        remedy = "raise toolfix_context"
    else:
        remedy = _FREE_MEMORY
    detail = f"the prompt does not fit a context of {refused_at} tokens, and Ollama will cut it: {remedy}"
    return Resend(replace(plan, context=known, may_cut=True), (Notice("context", detail, remedy),))


def _context_too_large(result: Result, plan: Plan) -> Resend | None:
    size, error = result.sizing and result.sizing.raised_to, result.error or ""
    if not size or result.status != 500 or is_parser_error(error):
        return None
    # A runner that dies at a size that has worked is more likely an accident.
    if not (_NO_MEMORY.search(error) or (size != plan.context.loaded_at and _NO_LOAD.search(error))):
        return None
    detail = (
        f"the model did not load with a context of {size} tokens, so Ollama may cut the prompt: "
        "free some memory, use a smaller model, or lower toolfix_context"
    )
    context = learning.after_failed_load(plan.context, size)
    return Resend(replace(plan, context=context, may_cut=True), (Notice("context", detail, _FREE_MEMORY),))


REFUSALS: tuple[Callable[[Result, Plan], Resend | None], ...] = (
    _no_tool_support,
    _odd_shapes,
    _no_thinking,
    _context_too_small,
    _context_too_large,
)
