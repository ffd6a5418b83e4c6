"""Which prompts must reach the model whole."""

from toolfix.dialects.dialect import Dialect
from toolfix.dialects.neutral import Request
from toolfix.request.plan import Plan


def comes_from_agent(dialect: Dialect, request: Request) -> bool:
    """An agent asks for a summary of its history without tools, but with its calls."""
    if request.uses_tools or request.other_tools:
        return True
    try:
        return any(message.calls for message in dialect.read_history(request.body))
    except ValueError:
        return False


def accepts_cut(plan: Plan) -> bool:
    return plan.dialect.server_is_ollama and plan.dialect.accepts_cut(plan.request.body)
