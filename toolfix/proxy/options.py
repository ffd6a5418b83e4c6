"""toolfix's options, and the mitmproxy options that it depends on."""

import logging
from collections.abc import Sequence
from typing import Any, get_args
from urllib.parse import urlsplit

from mitmproxy import ctx, optmanager
from mitmproxy.addonmanager import Loader
from mitmproxy.exceptions import OptionsError
from mitmproxy.utils import human

from toolfix.core.settings import FormatMode, RecoverMode, Settings

type Host = tuple[str, int | None]

_DEFAULTS = Settings()
_A_YEAR = 365 * 24 * 3600
_CHOICES = {
    "toolfix_format": get_args(FormatMode.__value__),
    "toolfix_recover": get_args(RecoverMode.__value__),
}

logger = logging.getLogger("toolfix")


def declare(loader: Loader) -> None:
    loader.add_option(
        "toolfix_format",
        str,
        _DEFAULTS.format,
        "When to constrain the reply's form: with several tools (auto), only where a call is forced, the "
        "model lacks tools or a first try failed (lazy), as lazy but plain JSON with several tools (json), "
        "or never (off).",
        choices=_CHOICES["toolfix_format"],
    )
    loader.add_option(
        "toolfix_recover",
        str,
        _DEFAULTS.recover,
        "Which text becomes a call: all, marked (no untagged JSON after prose), or strict (only a whole "
        "reply of {name, arguments}).",
        choices=_CHOICES["toolfix_recover"],
    )
    loader.add_option(
        "toolfix_hosts", Sequence[str], [], "More hosts that are Ollama, each as HOST or HOST:PORT."
    )
    loader.add_option("toolfix_hold_limit", str, "1m", "Most text held back from one reply (k, m, g).")
    loader.add_option("toolfix_body_limit", str, "64m", "Largest chat request accepted (k, m, g).")
    loader.add_option("toolfix_retries", int, _DEFAULTS.retries, "Second tries for one request; 0 for none.")
    loader.add_option("toolfix_retry_timeout", int, _DEFAULTS.retry_timeout, "Seconds a second try may take.")
    loader.add_option(
        "toolfix_keepalive", int, _DEFAULTS.keepalive, "Seconds of silence before a keep-alive; 0 for none."
    )
    try:
        ctx.options.process_deferred()
    except (OptionsError, TypeError) as error:
        # Left to mitmproxy, this would drop the addon without a word. A logged error stops the start.
        logger.error("toolfix: %s", error)
        ctx.options.deferred.clear()


def refuse_unknown() -> None:
    for name in ctx.options.deferred:
        if name.startswith("toolfix"):
            logger.error("toolfix: there is no option named %r", name)


def _size(name: str) -> int:
    text = getattr(ctx.options, name)
    try:
        size = human.parse_size(text.strip().lower())
    except ValueError:
        size = None
    if not size or size < 0:
        raise OptionsError(f"{name} must be a size above zero, such as 512k or 4m, not {text!r}")
    return size


def _count(name: str, least: int) -> int:
    count: int = getattr(ctx.options, name)
    if not least <= count <= _A_YEAR:
        raise OptionsError(f"{name} must be from {least} to {_A_YEAR}, not {count}")
    return count


def _choice(name: str) -> Any:
    text = getattr(ctx.options, name)
    if (choice := text.strip().lower()) not in _CHOICES[name]:
        raise OptionsError(f"{name} must be one of {', '.join(_CHOICES[name])}, not {text!r}")
    return choice


def read_settings() -> Settings:
    return Settings(
        format=_choice("toolfix_format"),
        recover=_choice("toolfix_recover"),
        hold_limit=_size("toolfix_hold_limit"),
        body_limit=_size("toolfix_body_limit"),
        retries=_count("toolfix_retries", 0),
        retry_timeout=_count("toolfix_retry_timeout", 1),
        keepalive=_count("toolfix_keepalive", 0),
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
