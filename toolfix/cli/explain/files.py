"""Reads the files that the user names, where `-` is the standard input."""

import json
import sys
from pathlib import Path

from toolfix.cli import UserError
from toolfix.core.tool import Tool, function_tools
from toolfix.core.wire_json import fields


def read_bytes(name: str) -> bytes:
    try:
        return sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    except OSError as error:
        raise UserError(f"cannot read {name}: {error.strerror}") from None


def read_text(name: str) -> str:
    data = read_bytes(name)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeError as error:
        raise UserError(f"cannot read {name}: {error}. Save it as UTF-8.") from None


def read_tools(name: str) -> list[Tool]:
    """A list of tools, one tool, a request that has `tools`, or an object of tools by name."""
    try:
        listed = json.loads(read_text(name))
        if not isinstance(listed, list):
            named = fields(listed)
            is_one = "function" in named or isinstance(named.get("name"), str)
            listed = named.get("tools") or ([listed] if is_one else listed.values())
        tools = function_tools(listed)
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise UserError(f"{name} is not a JSON list of tools: {error}") from None
    if not tools:
        raise UserError(f'{name} holds no tools of the type "function"')
    return tools
