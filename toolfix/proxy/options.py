"""toolfix's options, and the mitmproxy options that it depends on."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from mitmproxy import ctx, optmanager
from mitmproxy.addonmanager import Loader
from mitmproxy.exceptions import OptionsError
from mitmproxy.utils import human

from toolfix.exchange.settings import Settings

type Host = tuple[str, int | None]

_DEFAULTS = Settings()
_A_YEAR = 365 * 24 * 3600


def declare(loader: Loader) -> None:
    loader.add_option(
        "toolfix_format",
        str,
        _DEFAULTS.format,
        "When to constrain the reply's form: with several tools (auto), only where a call is forced, the "
        "model lacks tools or a first try failed (lazy), as lazy but plain JSON with several tools (json), "
        "or never (off).",
        choices=["auto", "lazy", "json", "off"],
    )
    loader.add_option(
        "toolfix_recover",
        str,
        _DEFAULTS.recover,
        "Which text becomes a call: all, marked (no untagged JSON after prose), or strict (only a whole "
        "reply of {name, arguments}).",
        choices=["all", "marked", "strict"],
    )
    loader.add_option(
        "toolfix_hosts", Sequence[str], [], "More hosts that are Ollama, each as HOST or HOST:PORT."
    )
    loader.add_option("toolfix_hold_limit", str, "1m", "Most text held back from one reply (k, m, g).")
    loader.add_option("toolfix_body_limit", str, "64m", "Largest chat request accepted (k, m, g).")
    loader.add_option("toolfix_retries", int, _DEFAULTS.retries, "Second tries for one request; 0 for none.")
    # Strings, because mitmproxy has no option type for fractions.
    loader.add_option("toolfix_retry_timeout", str, "600", "Seconds that a second try may take.")
    loader.add_option("toolfix_keepalive", str, "15", "Seconds of silence before a keep-alive; 0 for none.")


def _size(name: str) -> int:
    text = getattr(ctx.options, name)
    try:
        size = human.parse_size(text.strip().lower())
    except ValueError:
        size = None
    if not size or size < 0:
        raise OptionsError(f"{name} must be a size above zero, such as 512k or 4m, not {text!r}")
    return size


def _seconds(name: str, *, may_be_zero: bool) -> float:
    text = getattr(ctx.options, name)
    try:
        seconds = float(text)
    except ValueError:
        seconds = -1
    if not (0 < seconds <= _A_YEAR or (may_be_zero and seconds == 0)):
        least = "0 or more" if may_be_zero else "above 0"
        raise OptionsError(f"{name} must be a number of seconds, {least}, not {text!r}")
    return seconds


def read_settings() -> Settings:
    if ctx.options.toolfix_retries < 0:
        raise OptionsError(f"toolfix_retries must be 0 or more, not {ctx.options.toolfix_retries}")
    return Settings(
        format=ctx.options.toolfix_format,
        recover=ctx.options.toolfix_recover,
        hold_limit=_size("toolfix_hold_limit"),
        body_limit=_size("toolfix_body_limit"),
        retries=ctx.options.toolfix_retries,
        retry_timeout=_seconds("toolfix_retry_timeout", may_be_zero=False),
        keepalive=_seconds("toolfix_keepalive", may_be_zero=True),
    )


def read_hosts() -> set[Host]:
    hosts = set()
    for entry in " ".join(ctx.options.toolfix_hosts).replace(",", " ").split():
        try:
            parts = urlsplit(entry if "://" in entry else f"//{entry}")
            if not parts.hostname:
                raise ValueError("it names no host")
            hosts.add((parts.hostname, parts.port))
        except ValueError as error:
            raise OptionsError(f"toolfix_hosts: {entry!r} is not HOST or HOST:PORT: {error}") from None
    return hosts


def set_by_user(name: str) -> bool:
    # `has_changed` cannot tell a default from the same value given on purpose.
    return ctx.options._options[name].value is not optmanager.unset


def adjust_mitmproxy() -> set[str]:
    """Changes the defaults that would hurt Ollama's clients, and returns the names changed."""
    wanted = {
        "tcp_timeout": _A_YEAR,  # a slow model can be silent for longer than ten minutes
        "connection_strategy": "lazy",  # else a stopped Ollama is a closed connection, not an error
        "keep_host_header": True,  # else Ollama's guard against DNS rebinding sees only its own name
    }
    changes = {name: value for name, value in wanted.items() if not set_by_user(name)}
    ctx.options.update(**changes)
    return set(changes)
