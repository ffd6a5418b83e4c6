"""The variables that point any command at the proxy."""

from collections.abc import Mapping

from yarl import URL

DUMMY_KEY = "ollama"
# They are meant for another server, and hold its key or can do so.
_WITHHELD = ("ANTHROPIC_CUSTOM_HEADERS", "OPENAI_CUSTOM_HEADERS", "CODEX_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")
_CLOUDS = ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD")
# With any of these, Claude Code passes ANTHROPIC_BASE_URL by.
CLAUDE_ROUTES = (
    *(f"CLAUDE_CODE_USE_{route}" for route in (*_CLOUDS, "GATEWAY", "GATEWAY_AUTH")),
    "ANTHROPIC_UNIX_SOCKET",
)
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")


def pointed_at(proxy: URL, inherited: Mapping[str, str]) -> dict[str, str]:
    return {
        **{name: value for name, value in inherited.items() if name not in (*_WITHHELD, *CLAUDE_ROUTES)},
        "OLLAMA_HOST": str(proxy),
        "OLLAMA_API_BASE": str(proxy),  # LiteLLM and aider
        "OLLAMA_BASE_URL": f"{proxy}{_api_path(inherited.get('OLLAMA_BASE_URL'))}",
        "OPENAI_BASE_URL": f"{proxy}/v1",
        "OPENAI_API_BASE": f"{proxy}/v1",  # its older name
        "OPENAI_API_KEY": DUMMY_KEY,
        "ANTHROPIC_BASE_URL": str(proxy),
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "ANTHROPIC_AUTH_TOKEN": DUMMY_KEY,
        **_no_proxy_for(str(proxy.host), inherited),
    }


def _api_path(users: str | None) -> str:
    """pydantic-ai wants /v1 in OLLAMA_BASE_URL, and other programs /api or nothing, so the user's stays."""
    if not (users := (users or "").strip()):
        return "/v1"
    _, slash, path = users.rpartition("://")[2].partition("/")
    return slash + path


def _no_proxy_for(host: str, inherited: Mapping[str, str]) -> dict[str, str]:
    # Without such a variable, NO_PROXY would only turn off the proxy settings of macOS.
    if not any(value and name.lower() in _PROXY_VARIABLES for name, value in inherited.items()):
        return {}
    # Programs differ in which spelling they read first.
    lower, upper = inherited.get("no_proxy", ""), inherited.get("NO_PROXY", "")
    return {"no_proxy": _with_host(lower or upper, host), "NO_PROXY": _with_host(upper or lower, host)}


def _with_host(hosts: str, host: str) -> str:
    return hosts if hosts.strip() == "*" else f"{hosts},{host}".lstrip(",")
