import pytest

from toolfix.cli import UserError
from toolfix.cli.addresses import listen_url, ollama_url


@pytest.mark.parametrize(
    ("spelling", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        (":1234", "http://127.0.0.1:1234"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("gpu-box", "http://gpu-box:11434"),
        (' "gpu-box:1234" ', "http://gpu-box:1234"),
        ("http://gpu-box", "http://gpu-box"),
        ("HTTPS://gpu-box/", "https://gpu-box"),
        ("https://gpu-box:8443/ollama/", "https://gpu-box:8443/ollama"),
        ("http://localhost:1234/v1/", "http://localhost:1234"),
        ("https://gpu-box/vllm/v1", "https://gpu-box/vllm"),
        ("::1", "http://[::1]:11434"),
        ("[::]", "http://[::1]:11434"),
        ("[::1]:1234", "http://[::1]:1234"),
        ("ollama.com", "https://ollama.com"),
    ],
)
def test_ollama_host(spelling, url):
    assert str(ollama_url(spelling)) == url


@pytest.mark.parametrize("spelling", ["ftp://host", "host:port", "host:66000", "two words"])
def test_a_bad_address_is_named(spelling):
    with pytest.raises(UserError, match=spelling):
        ollama_url(spelling)


@pytest.mark.parametrize(
    ("spelling", "address"),
    [("9000", ("127.0.0.1", 9000)), (":9000", ("127.0.0.1", 9000)), ("0.0.0.0", ("0.0.0.0", 11435))],
)
def test_listen(spelling, address):
    assert (listen_url(spelling).host, listen_url(spelling).port) == address
