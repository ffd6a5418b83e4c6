"""What Ollama's answers teach about a model's context."""

from dataclasses import replace

from toolfix.core.context import KnownContext, Loaded, Sizing
from toolfix.core.notice import Notice


def after_asking(known: KnownContext, sizing: Sizing) -> KnownContext:
    # Reading a long prompt takes a while, and a request of the old size would reload the model meanwhile.
    is_larger = sizing.raised_to and sizing.raised_to > (known.raised_to or 0)
    return replace(known, raised_to=sizing.raised_to) if is_larger else known


def after_answer(
    known: KnownContext, sizing: Sizing, status: int, loaded: Loaded | None
) -> tuple[KnownContext, list[Notice]]:
    if not sizing.raised_to:
        return (replace(known, unraised=loaded) if loaded and not known.raised_to else known), []
    if status != 200 or sizing.raised_to <= (known.loaded_at or 0):
        return known, []
    notices = [Notice("raised", f"raised the context to {sizing.raised_to} tokens")]
    if loaded and _left_the_gpu(known.unraised or Loaded(), loaded):
        detail = (
            f"with a context of {sizing.raised_to} tokens only {loaded.gpu_share:.0%} of the model is on the "
            "GPU, which makes it slower: lower toolfix_context, or use a smaller model"
        )
        notices.append(Notice("warning", detail))
    return replace(known, loaded_at=sizing.raised_to), notices


def _left_the_gpu(before: Loaded, after: Loaded) -> bool:
    if after.gpu_share is None:
        return False
    return 0 < after.gpu_share < 1 if before.gpu_share is None else after.gpu_share < before.gpu_share


def after_failed_load(known: KnownContext, size: int) -> KnownContext:
    smaller = known.loaded_at if (known.loaded_at or 0) < size else None
    return replace(known, raised_to=smaller, loaded_at=smaller, load_failed=True)


def after_reply(known: KnownContext, sizing: Sizing, tokens: int) -> KnownContext:
    return (
        replace(known, last_estimate=sizing.estimate, last_count=tokens)
        if sizing.estimate and tokens
        else known
    )
