"""What Ollama's answers teach about a model's context."""

from dataclasses import replace

from toolfix.core.context_facts import KnownContext, Loaded, OwnSize, Sizing
from toolfix.core.notice import Notice


def starting_over(known: KnownContext) -> KnownContext:
    """Ollama may have been restarted with another size of its own."""
    return KnownContext(worked=known.worked, tried=known.tried, load_failed=known.load_failed)


def before_request(known: KnownContext, running: Loaded) -> KnownContext:
    expected = (known.raised_to, known.tried, known.own.loaded.context)
    return known if running.context and running.context in expected else starting_over(known)


def after_asking(known: KnownContext, sizing: Sizing) -> KnownContext:
    if not sizing.raised_to or sizing.raised_to == known.raised_to:
        return known
    # If this load hangs, the last count must not lead the next request into it too.
    return replace(known, tried=sizing.raised_to, last_estimate=0)


def after_head(known: KnownContext, sizing: Sizing, loaded: Loaded | None) -> KnownContext:
    # What /api/ps shows may be another request's raise.
    if (
        sizing.raised_to
        or not (loaded and loaded.context)
        or loaded.context in (known.tried, known.raised_to)
    ):
        return known
    raised_to = known.raised_to if (known.raised_to or 0) > loaded.context else None
    return replace(known, own=replace(known.own, loaded=loaded), raised_to=raised_to)


def after_first_token(
    known: KnownContext, sizing: Sizing, loaded: Loaded | None
) -> tuple[KnownContext, list[Notice]]:
    size = sizing.raised_to
    if not size or size <= (known.raised_to or 0):
        return known, []
    notices = [Notice("raised", f"raised the context to {size} tokens")] if size > known.worked else []
    if notices and loaded and _left_the_gpu(known.own.loaded, loaded):
        detail = (
            f"with a context of {size} tokens only {loaded.gpu_share:.0%} of the model is on the "
            "GPU, which makes it slower: lower toolfix_context, or use a smaller model"
        )
        notices.append(Notice("warning", detail))
    return replace(known, raised_to=size, worked=max(size, known.worked), tried=None), notices


def _left_the_gpu(before: Loaded, after: Loaded) -> bool:
    if after.gpu_share is None:
        return False
    return 0 < after.gpu_share < 1 if before.gpu_share is None else after.gpu_share < before.gpu_share


def after_overflow(known: KnownContext, sizing: Sizing) -> KnownContext:
    if sizing.raised_to:
        return known
    own = known.own
    fitted = own.fitted if own.fitted <= 2 * sizing.estimate else 0  # or the size has shrunk since
    refused = min(own.refused or sizing.estimate, sizing.estimate)
    return replace(known, own=OwnSize(own.loaded, fitted, refused))


def after_failed_load(known: KnownContext, size: int) -> KnownContext:
    raised_to = known.raised_to if (known.raised_to or 0) < size else None
    worked = known.worked if known.worked < size else raised_to or 0
    return replace(known, raised_to=raised_to, worked=worked, tried=None, load_failed=True)


def after_reply(known: KnownContext, sizing: Sizing, prompt_tokens: int, reply_tokens: int) -> KnownContext:
    if not (sizing.estimate and prompt_tokens):
        return known
    own = known.own if sizing.raised_to else replace(known.own, fitted=max(known.own.fitted, prompt_tokens))
    return replace(known, own=own, last_estimate=sizing.estimate, last_count=prompt_tokens + reply_tokens)
