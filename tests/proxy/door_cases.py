"""Run by test_loopback.py, inside a network namespace in which OUTSIDE is an address like any other."""

import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from tests.support.mitmweb import PASSWORD
from tests.support.paths import ROOT
from tests.support.proxy import BIN, is_listening, serving, wait_for

OUTSIDE = "10.99.0.1"
ADDON = f"--scripts={ROOT / 'addon.py'}"
MOVED = "--listen-host 0.0.0.0 undoes that"
WEB = ["--web-port=8090", f"--set=web_password={PASSWORD}", "--no-web-open-browser"]


def ip(words):
    subprocess.run(["ip", *words.split()], check=True)


@pytest.fixture(scope="session", autouse=True)
def network():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this needs a namespace of its own"
    ip("link set lo up")
    ip(f"address add {OUTSIDE}/32 dev lo")


@pytest.fixture
def start(network, ollama, tmp_path):
    @contextmanager
    def started(*flags, program="mitmdump", port=8080, env=None):
        flags = [flag.replace("OLLAMA", ollama.url) for flag in flags]
        with serving([BIN / program, f"--set=confdir={tmp_path}", *flags], port, env) as proxy:
            yield proxy
            assert "Traceback" not in proxy.log

    return started


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


def accepts(host, port):
    try:
        socket.create_connection((host, port), 5).close()
    except OSError:
        return False
    return True


def client(host):
    return httpx.Client(transport=httpx.HTTPTransport(local_address=host), trust_env=False, timeout=60)


def is_served(host, port=8080):
    try:
        with client(host) as http:
            return http.get(f"http://{host}:{port}/api/version").is_success
    except httpx.TransportError:
        return False


def assert_on_loopback(proxy, *ports, moves=None):
    wait_for(lambda: proxy.log.count(MOVED) == (moves or len(ports)))
    for port in ports:
        reached = [accepts(host, port) for host in ("127.0.0.1", "::1", OUTSIDE)]
        assert reached == [True, has_ipv6(), False], proxy.log


def set_options(**options):
    wait_for(lambda: is_listening(8090))
    headers = {
        "Authorization": f"Bearer {PASSWORD}",
        "X-XSRFToken": "00",
        "Cookie": "_mitmproxy_xsrf=00; _xsrf=00",
    }
    with client("127.0.0.1") as http:
        http.put("http://127.0.0.1:8090/options", json=options, headers=headers).raise_for_status()


def test_no_mode_at_all(start):
    with start(ADDON) as proxy:
        assert_on_loopback(proxy, 8080)


def test_each_mode_is_moved_or_left_on_its_own(start):
    moved = [
        "reverse:OLLAMA",
        "regular@8081",
        "upstream:OLLAMA@:8082",
        "socks5",
        "reverse:https://127.0.0.1:9@8083",
    ]
    left = ["reverse:OLLAMA@0.0.0.0:8084", f"reverse:OLLAMA@{OUTSIDE}:8085", "transparent@8086"]
    with start(ADDON, *(f"--mode={mode}" for mode in moved + left)) as proxy:
        assert_on_loopback(proxy, 8080, 8081, 8082, 1080, 8083)
        assert is_served("127.0.0.1")
        assert is_served(OUTSIDE, 8084)
        assert is_served(OUTSIDE, 8085)
        assert "Transparent Proxy listening at *:8086" in proxy.log
        assert "Transparent Proxy at" not in proxy.log


def test_any_free_port(start):
    with start(ADDON, "--mode=regular@0", "--mode=socks5@127.0.0.1:8080") as proxy:
        wait_for(lambda: proxy.log.count("HTTP(S) proxy listening at") == 2)
        port = proxy.log.split("HTTP(S) proxy listening at")[2].split()[0].rpartition(":")[2]
        assert_on_loopback(proxy, int(port.rstrip(".")))


@pytest.mark.parametrize("is_in_file", [False, True])
def test_a_named_host_stands(start, tmp_path, is_in_file):
    (tmp_path / "config.yaml").write_text("listen_host: 0.0.0.0" if is_in_file else "")
    with start(ADDON, "--mode=reverse:OLLAMA", *([] if is_in_file else ["--listen-host=0.0.0.0"])) as proxy:
        assert is_served(OUTSIDE)
        assert MOVED not in proxy.log


def test_mitmweb_and_modes_that_change(start, ollama):
    with start(ADDON, "--mode=reverse:OLLAMA", *WEB, program="mitmweb") as proxy:
        assert_on_loopback(proxy, 8080)
        set_options(mode=[f"reverse:{ollama.url}@8081", "socks5", f"reverse:{ollama.url}@0.0.0.0:8082"])
        assert_on_loopback(proxy, 8081, 1080, moves=3)
        assert wait_for(lambda: is_served(OUTSIDE, 8082))
        set_options(listen_host="0.0.0.0", mode=[f"reverse:{ollama.url}@8083"])
        assert wait_for(lambda: is_served(OUTSIDE, 8083))


def test_an_outsider_is_not_served_before_the_move(start, ollama, tmp_path):
    slow, go = f"--scripts={Path(__file__).with_name('slow_start.py')}", tmp_path / "go"
    with start(slow, ADDON, "--mode=reverse:OLLAMA", env={"GO": str(go)}) as proxy:
        try:
            assert (accepts(OUTSIDE, 8080), is_served(OUTSIDE), ollama.seen) == (True, False, [])
            assert is_served("127.0.0.1")
        finally:
            go.touch()
        assert_on_loopback(proxy, 8080)


def test_a_connection_from_before_the_addon_is_closed(start):
    with start("--mode=reverse:OLLAMA", *WEB, program="mitmweb") as proxy:
        with socket.create_connection((OUTSIDE, 8080), 60, (OUTSIDE, 0)) as early:
            wait_for(lambda: f"[{OUTSIDE}:{early.getsockname()[1]}] client connect" in proxy.log)
            set_options(scripts=[str(ROOT / "addon.py")])
            assert early.recv(1) == b""
        assert_on_loopback(proxy, 8080)


def test_without_ipv6(start):
    """It comes last, because the address stays away."""
    if has_ipv6():
        ip("address del ::1/128 dev lo")
    assert not has_ipv6()
    with start(ADDON, "--mode=reverse:OLLAMA", "--mode=reverse:https://127.0.0.1:9@8081") as proxy:
        assert_on_loopback(proxy, 8080, 8081)
        assert is_served("127.0.0.1")
