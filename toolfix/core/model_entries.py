"""Reads the entries of `toolfix_model`, such as `qwen3* format=always retries=2`."""

import re
from collections.abc import Iterable
from typing import Any

from toolfix.core.options import OPTIONS
from toolfix.core.settings import ModelEntry

EXAMPLE = "qwen3* format=always retries=2"
_PER_MODEL = {option.field: option for option in OPTIONS if option.is_per_model}
_QUOTES = "'\""


def read_entries(written: Iterable[str]) -> tuple[ModelEntry, ...]:
    """Raises ValueError, which names the entry and what is wrong with it."""
    entries = []
    for line in filter(str.strip, "\n".join(written).splitlines()):
        try:
            entries.append(_read_entry(line))
        except ValueError as cause:
            raise ValueError(f"toolfix_model {line.strip()!r}: {cause}") from None
    return tuple(entries)


def _read_entry(line: str) -> ModelEntry:
    tight = "=".join(side.strip() for side in line.split("="))
    glob, *settings = re.split(r"[\s,]+", tight.strip(" \t,"))
    if "=" in glob or not settings:
        raise ValueError(f"write a model's name or a glob, and then its options, as in {EXAMPLE!r}")
    return ModelEntry(glob.strip(_QUOTES).lower(), dict(map(_read_setting, settings)))


def _read_setting(setting: str) -> tuple[str, Any]:
    name, equals, value = setting.partition("=")
    if not equals:
        raise ValueError(f"{setting!r} is not OPTION=VALUE")
    if not (option := _PER_MODEL.get(name.lower().removeprefix("toolfix_"))):
        raise ValueError(f"{name!r} cannot be set for a model; these can: {', '.join(_PER_MODEL)}")
    return option.field, option.value_of(value.strip(_QUOTES))
