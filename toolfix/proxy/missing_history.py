"""Refuses a request whose earlier turns are supposed to be stored at a server that stores none."""

from toolfix.dialects.dialect import Dialect
from toolfix.dialects.neutral import Request
from toolfix.proxy.models import Models
from toolfix.proxy.upstream import Upstream


async def refusal(models: Models, upstream: Upstream, dialect: Dialect, request: Request) -> str | None:
    """Another server, or that of a cloud model, may have them, and answers for itself."""
    if not request.stored_part:
        return None
    spoken = await models.dialect_for(upstream, dialect, request)
    if not (spoken and spoken.server_is_ollama) or (await models.look_up(upstream, request.model)).is_cloud:
        return None
    return (
        f"Ollama stores no responses, so the model would not see the turns that `{request.stored_part}` "
        "stands for. Send the whole history in `input` instead; many clients do that with `store: false`."
    )
