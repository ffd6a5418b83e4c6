"""Keeps the command's credentials from the upstream, which gets only the key that the user names."""

import os
import re

from mitmproxy import http

from toolfix.cli import UserError
from toolfix.proxy.own_routes import is_from_here

_CREDENTIAL = re.compile(r"(?:^|[-_])(?:authorization|cookie|api[-_]?key|token|secret)$", re.IGNORECASE)


def key_from(variable: str) -> str:
    # The message never quotes what was given, which may be the key itself.
    if not (key := os.environ.get(variable, "").strip()):
        raise UserError("--key-from takes the name of an environment variable, and that one is not set")
    if not (key.isascii() and key.isprintable()):
        raise UserError(f"{variable} holds characters that no API key has")
    return key


class KeyGuard:
    """An addon. Dummy keys in the environment are not enough, because agents also store logins in files."""

    def __init__(self, key: str | None) -> None:
        self._key = key

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        headers = flow.request.headers
        for name in [name for name in headers if _CREDENTIAL.search(name)]:
            del headers[name]
        if self._key and is_from_here(flow):
            headers["Authorization"] = f"Bearer {self._key}"
