from contextlib import contextmanager

import httpx

from tests.support.proxy import free_port, is_listening, mitmdump, wait_for

PASSWORD = "test"


@contextmanager
def mitmweb(upstream, **options):
    """Yields the proxy, with a client of mitmweb's own API as `api`."""
    port = free_port()
    options |= {"web_port": port, "web_password": PASSWORD, "web_open_browser": "false"}
    with mitmdump(upstream, program="mitmweb", **options) as proxy:
        wait_for(lambda: is_listening(port))
        xsrf = {"X-XSRFToken": "00", "Cookie": "_mitmproxy_xsrf=00; _xsrf=00"}
        headers = {"Authorization": f"Bearer {PASSWORD}", **xsrf}
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=60) as proxy.api:
            yield proxy


def flows(web):
    return web.api.get("/flows").json()


def view(web, flow):
    shown = web.api.get(f"/flows/{flow['id']}/response/content/auto").json()
    assert shown["view_name"] == "Toolfix"
    return shown["text"]


def paused_flow(web):
    return wait_for(lambda: [flow for flow in flows(web) if flow["intercepted"]])[0]


@contextmanager
def changed_options(web, **options):
    before = web.api.get("/options").json()
    web.api.put("/options", json=options).raise_for_status()
    try:
        yield
    finally:
        web.api.put("/options", json={name: before[name]["value"] for name in options}).raise_for_status()
        web.api.post("/flows/resume")
