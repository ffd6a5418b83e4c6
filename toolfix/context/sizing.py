"""Chooses the context size for a request. An estimate only decides whether to ask: Ollama is the judge."""

from dataclasses import replace

from toolfix.core.context import Sizing
from toolfix.dialects.draft import Draft
from toolfix.dialects.plan import Plan
from toolfix.dialects.prompt_size import likely_tokens
from toolfix.wire_json import fields

USUAL_CONTEXT = 4096
REPLY_TOKENS = 2048


def size_context(draft: Draft, plan: Plan) -> Draft:
    request = plan.request
    if not (plan.settings.context and plan.model.takes_context) or request.sets_context:
        return draft
    try:
        sizing = _choose(likely_tokens(draft.dialect, draft.body) if request.tools else 0, plan)
        if sizing.raised_to or sizing.forbids_cut:
            draft = draft.via_chat()
    except ValueError:
        return draft  # only the client's own route can judge this request
    if sizing.raised_to:
        options = fields(draft.body.get("options")) | {"num_ctx": sizing.raised_to}
        draft = draft.changed(f"context of {sizing.raised_to}", draft.body | {"options": options})
    if sizing.forbids_cut:
        draft = draft.changed("prompt not to be cut", draft.body | {"truncate": False})
    return replace(draft, sizing=sizing)


def _choose(estimate: int, plan: Plan) -> Sizing:
    known = plan.context
    raised_to, expected = known.raised_to, estimate
    if 0 < known.last_estimate <= estimate and not plan.may_cut:
        # The conversation has probably gone on, and the last turn's count is better than any estimate.
        expected = known.last_count + estimate - known.last_estimate
        if larger_size(known.last_count, plan):
            raised_to = larger_size(expected, plan)
    # An estimate can be too low by half, as for digits or rare scripts.
    most = 2 * max(estimate, expected)
    # Asking costs nothing once the request goes to /api/chat anyway.
    safe_size = USUAL_CONTEXT if raised_to else known.size or USUAL_CONTEXT
    forbids_cut = most > safe_size and not plan.may_cut
    is_news = known.unraised is None or raised_to != known.loaded_at
    return Sizing(
        estimate, raised_to, forbids_cut, watches_load=is_news or (most > USUAL_CONTEXT and not raised_to)
    )


def ceiling(plan: Plan) -> int:
    # A load that fails takes long, so after one the size stays where it is.
    stays_at = plan.context.load_failed and (plan.context.size or USUAL_CONTEXT)
    return min(filter(None, (plan.settings.context, plan.model.largest_context, stays_at)))


def larger_size(prompt_tokens: int, plan: Plan) -> int | None:
    """The size for such a prompt and its reply, if that is known to be larger than the present one."""
    needed, present = prompt_tokens + REPLY_TOKENS, plan.context.size
    size = min(1 << (needed - 1).bit_length(), ceiling(plan))
    return size if present and present < min(needed, size) else None
