"""Reads OLLAMA_HOST, --upstream and --listen."""

from ipaddress import IPv6Address

from yarl import URL

from toolfix.cli import UserError
from toolfix.proxy.server.upstream import OLLAMA_PORT

DEFAULT_LISTEN_PORT = 11435
_CONNECTABLE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def _host_and_port(text: str, default_port: int) -> tuple[str, int]:
    try:
        return str(IPv6Address(text.strip("[]"))), default_port
    except ValueError:
        host, _, port = text.rpartition(":") if ":" in text else (text, "", "")
    if port and not (port.isdecimal() and 0 < int(port) < 65536):
        raise ValueError(f"{port!r} is not a port")
    return host.strip("[]") or "127.0.0.1", int(port or default_port)


def ollama_url(text: str) -> URL:
    """Takes every spelling that Ollama takes in OLLAMA_HOST."""
    spelled = text.strip().strip("\"'").strip()
    spelled = "https://ollama.com" if spelled == "ollama.com" else spelled
    scheme, has_scheme, rest = spelled.rpartition("://")
    default_port = {"http": 80, "https": 443}.get(scheme.lower()) if has_scheme else OLLAMA_PORT
    authority, _, path = rest.partition("/")
    try:
        if default_port is None:
            raise ValueError("the scheme must be http or https")
        host, port = _host_and_port(authority, default_port)
        url = URL.build(scheme=scheme.lower() or "http", host=_CONNECTABLE.get(host, host), port=port)
    except ValueError as error:
        raise UserError(
            f"{text!r} is not an address of Ollama: {error}. Check --upstream or OLLAMA_HOST."
        ) from None
    # Other servers give their address with the /v1 that the client's own path has too.
    return url.with_path(f"/{path}".rstrip("/").removesuffix("/v1"))


def listen_url(text: str) -> URL:
    try:
        host, port = _host_and_port(f":{text}" if text.isdecimal() else text, DEFAULT_LISTEN_PORT)
        return URL.build(scheme="http", host=host, port=port)
    except ValueError as error:
        raise UserError(f"--listen takes HOST:PORT, HOST or PORT, not {text!r}: {error}") from None


def connectable(url: URL) -> URL:
    return url.with_host(_CONNECTABLE.get(str(url.host), str(url.host)))
