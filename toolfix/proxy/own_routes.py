"""/toolfix/health and /toolfix/metrics, behind checks at least as strict as Ollama's."""

import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

from mitmproxy import http
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from toolfix.proxy.metrics import Metrics
from toolfix.version import VERSION
from toolfix.wire_json import Json, dump

PREFIX = "/toolfix/"


def json_response(status: int, body: Json) -> http.Response:
    return http.Response.make(status, dump(body), {"Content-Type": "application/json; charset=utf-8"})


def _is_allowed(flow: http.HTTPFlow) -> bool:
    try:
        host = urlsplit(f"//{flow.request.host_header or ''}").hostname or "localhost"
        origin = urlsplit(flow.request.headers.get("Origin", "http://localhost")).hostname
    except ValueError:
        return False
    if origin not in ("localhost", "127.0.0.1", "0.0.0.0"):
        return False
    try:
        return ip_address(host).is_private or host == flow.client_conn.sockname[0]
    except ValueError:
        return host in ("localhost", socket.gethostname().lower()) or host.endswith(
            (".localhost", ".local", ".internal")
        )


def answer(flow: http.HTTPFlow, path: str, metrics: Metrics) -> http.Response:
    if not _is_allowed(flow):
        return http.Response.make(403)
    if path == PREFIX + "health":
        return json_response(200, {"status": "ok", "toolfix": VERSION})
    if path == PREFIX + "metrics":
        return http.Response.make(
            200, generate_latest(metrics.registry), {"Content-Type": CONTENT_TYPE_LATEST}
        )
    return json_response(404, {"error": f"toolfix serves only {PREFIX}health and {PREFIX}metrics"})
