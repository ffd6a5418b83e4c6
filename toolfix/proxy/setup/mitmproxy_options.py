"""toolfix's options, and the mitmproxy options that it depends on."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from mitmproxy import ctx
from mitmproxy.addonmanager import Loader
from mitmproxy.exceptions import OptionsError

from toolfix.core.options import A_YEAR, EXAMPLE, OPTIONS, read_entries, refuse_half_typed
from toolfix.core.printable import printable
from toolfix.core.settings import Settings
from toolfix.proxy import private
from toolfix.proxy.watching.log import logger

type Host = tuple[str, int | None]

_LISTS = {
    "toolfix_model": f"Options for the models whose names fit a glob, as in '{EXAMPLE}'.",
    "toolfix_hosts": "More hosts that are Ollama, each as HOST or HOST:PORT.",
}
NAMES = (*(option.name for option in OPTIONS), *_LISTS)
# mitmweb's dialog shows a refusal only as a red border.
_WHERE_TO_LOOK = "If a value is refused, the event log and the terminal say why."
BETTER_DEFAULTS = {
    "tcp_timeout": A_YEAR,  # a slow model can be silent for longer than ten minutes
    "connection_strategy": "lazy",  # else a stopped Ollama is a closed connection, not an error
    "keep_host_header": True,  # else Ollama's guard against DNS rebinding sees only its own name
}


def declare(loader: Loader) -> None:
    for option in OPTIONS:
        meaning = f"{option.meaning[0].upper()}{option.meaning[1:]}. {_WHERE_TO_LOOK}"
        loader.add_option(option.name, type(option.default), option.default, meaning, option.choices or None)
    for name, meaning in _LISTS.items():
        loader.add_option(name, Sequence[str], [], f"{meaning} {_WHERE_TO_LOOK}")
    try:
        _tidy_yaml(ctx.options.deferred)
        ctx.options.process_deferred()
    except (OptionsError, TypeError) as error:
        # Left to mitmproxy, this would drop the addon without a word. A logged error stops the start.
        logger.error("toolfix: %s", error)
        ctx.options.deferred.clear()


def _tidy_yaml(values: dict[str, Any]) -> None:
    """Gives the values from config.yaml the types that mitmproxy demands."""
    for option in OPTIONS:
        if option.is_size and isinstance(size := values.get(option.name), int):
            values[option.name] = str(size)  # YAML reads a size without a suffix as a number
    if isinstance(switch := values.get("toolfix_think"), bool):
        values["toolfix_think"] = str(switch)
    for name in _LISTS.keys() & values.keys():
        if isinstance(value := values[name], str | dict | None):
            value = values[name] = [value] if value else []
        for entry in value if isinstance(value, list) else ():
            if not isinstance(entry, str):
                raise OptionsError(f"{name}: each entry must be one line of text in quotes, not {entry!r}")


def refuse_unknown() -> None:
    for name in ctx.options.deferred:
        if name.startswith("toolfix"):
            logger.error("toolfix: there is no option named %r", name)


def read_settings() -> Settings:
    try:
        values = {option.field: option.value_of(getattr(ctx.options, option.name)) for option in OPTIONS}
        return Settings(**values, model_entries=read_entries(ctx.options.toolfix_model))
    except ValueError as error:
        raise OptionsError(str(error)) from None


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


def check_change(before: Settings) -> None:
    """For options that change while the proxy runs."""
    try:
        read_hosts()
        refuse_half_typed(before, read_settings())
    except (OptionsError, ValueError) as error:
        logger.warning("toolfix: %s", printable(str(error)))
        raise OptionsError(str(error)) from None


def default_to(values: dict[str, Any]) -> set[str]:
    """Sets the options that the user has not set, and returns their names."""
    changes = {name: value for name, value in values.items() if not private.is_set_by_user(ctx.options, name)}
    ctx.options.update(**changes)
    return set(changes)
