import json
import signal

import pytest
from aiohttp import web
from yarl import URL

from tests.cli.command import toolfix
from tests.support.cases import LEAK, OSLO, TAGGED, TOOLS
from tests.support.client import HTTP, ask
from tests.support.paths import ROOT
from tests.support.proxy import BIN, free_port, serving, wait_for
from tests.support.wire import CHAT, Reply
from toolfix.cli import serve
from toolfix.cli.errors import UserError


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_it_starts_repairs_and_stops(ollama, stop):
    port = free_port()
    ollama.script(LEAK, Reply("Hi", ends="hang"))
    with serving(
        [BIN / "toolfix", "--listen", str(port)], port, {"OLLAMA_HOST": f"0.0.0.0:{ollama.port}"}
    ) as proxy:
        assert ask(proxy.url, CHAT).calls == [OSLO]
        assert HTTP.get(f"{proxy.url}/api/tags", headers={"Host": "evil.example"}).status_code == 403
        with HTTP.stream("POST", proxy.url + CHAT, content=ollama.chats[0].raw):
            proxy.process.send_signal(stop)
            assert proxy.process.wait(30) == 0
        log, _, table = proxy.log.partition("toolfix: since the start:")
    greeting, *urls, repair, _ = log.splitlines()
    assert table.splitlines()[-2].split()[:4] == ["tagged", "2", "0", "1"]
    assert ollama.url in greeting
    assert [line.split()[-1] for line in urls] == [proxy.url, f"{proxy.url}/v1", proxy.url]
    assert repair.endswith("toolfix: tagged /api/chat: recovered get_weather from json text")


def test_a_size_in_the_config_file_may_be_a_number(ollama, tmp_path):
    (tmp_path / "config.yaml").write_text("toolfix_context: 0\ntoolfix_body_limit: 10\n")
    port = free_port()
    for command in (
        [BIN / "toolfix", f"--listen={port}", f"--upstream={ollama.url}"],
        [BIN / "mitmdump", "-s", ROOT / "addon.py", f"--mode=reverse:{ollama.url}@127.0.0.1:{port}"],
    ):
        with serving([*command, "--set", f"confdir={tmp_path}"], port) as proxy:
            assert "(10 bytes)" in ask(proxy.url, CHAT).error


def test_an_upstream_with_a_path(ollama):
    async def strip_prefix(request):
        return await ollama.handle(request.clone(rel_url=request.path.removeprefix("/ollama")))

    for path in (CHAT, "/api/show", "/api/tags"):
        ollama.other_routes[f"/ollama{path}"] = strip_prefix
    ollama.script(LEAK)
    port = free_port()
    with serving([BIN / "toolfix", f"--listen={port}", f"--upstream={ollama.url}/ollama"], port) as proxy:
        assert ask(proxy.url, CHAT, model="plain").calls == [OSLO]
        assert "models" in HTTP.get(f"{proxy.url}/api/tags").json()


def test_mistakes_get_their_fix(ollama, proxy):
    port = free_port()
    for arguments, fix in (
        (["--listen", ollama.port, "--upstream", proxy.url.replace(str(proxy.port), str(port))], "--listen"),
        (["--listen", port, "--upstream", f"localhost:{port}"], "--upstream"),
        (["--listen", port, "--upstream", proxy.url], "another toolfix"),
        (["--listen", port, "--upstream", ollama.url, "--set", "toolfix_format=yes"], "auto, lazy"),
        (["--listen", port, "--upstream", ollama.url, "--set", "retries=2"], "--help"),
        (["check", "missing", "--upstream", ollama.url], "ollama list"),
        (["check", "tagged", "--upstream", f":{port}"], "ollama serve"),
        (
            [
                "--set=toolfix_format=x",
                "check",
                "tagged",
                "--set=toolfix_retries=2",
                "--upstream",
                ollama.url,
            ],
            "lazy",
        ),
    ):
        code, printed = toolfix(*arguments)
        assert (code, fix in printed) == (1, True), printed


def test_the_usual_port_may_be_taken_by_ollamas_app(ollama, monkeypatch):
    monkeypatch.setattr(serve, "DEFAULT_LISTEN_PORT", ollama.port)
    with pytest.raises(UserError, match=r"in use, perhaps .* Ollama's macOS app.* --listen"):
        serve._require_free(URL(ollama.url))


@pytest.mark.parametrize("loaded_as", ["thinker", "plain"])
def test_check(ollama, loaded_as):
    async def running(request):
        runners = [{"name": "tagged", "context_length": 512}, {"name": loaded_as, "context_length": 4096}]
        return web.json_response({"models": runners})

    ollama.other_routes["/api/ps"] = running
    for name, weights in (("tagged", "other"), ("thinker", "shared"), ("plain", "shared")):
        ollama.models[name]["modelfile"] = f"# FROM {name}:latest\nFROM /blobs/{weights}\n"
    ollama.models["thinker"]["model_info"] = {"qwen3.context_length": 40960}
    ollama.respond = lambda seen: Reply(TAGGED)
    code, printed = toolfix("check", "thinker", "--upstream", ollama.url)
    [row] = [line for line in printed.splitlines() if "one tool" in line]
    assert (code, [cell.strip() for cell in row.split("│")[2:4]]) == (0, ["call written as text", "ok"])
    for fact in ("Leaks calls as: hermes", "4096 as loaded, 40960 at most", "OLLAMA_CONTEXT_LENGTH"):
        assert fact in printed


@pytest.mark.parametrize(
    ("text", "encoding", "says"),
    [
        (
            TAGGED.replace("Oslo", "Malmö"),
            "utf-16",
            'from hermes text: {"name": "get_weather", "arguments": {"city": "Malmö"}}',
        ),
        (LEAK.replace('"Oslo"', "1,"), "utf-8-sig", "mended: trailing comma\n  mended: value types"),
        (f"For example:\n{LEAK}", "utf-8", "Stays text: it is presented as an example."),
        ("Hi \x1b[2J", "utf-8", "nothing in the text looks like one.\nText for the client:\n    Hi \\x1b[2J"),
        ("Malmö", "cp1252", "Save it as UTF-8"),
    ],
)
def test_explain_text(tmp_path, text, encoding, says):
    request = {"tools": [TOOLS["get_weather"], {"type": "web_search"}]}
    (tools := tmp_path / "tools.json").write_text(json.dumps(request), encoding)
    assert says in toolfix("explain", "--tools", tools, stdin=text.encode(encoding))[1]


@pytest.mark.parametrize("with_toolfix", [True, False])
def test_explain_a_saved_flow(ollama, tmp_path, with_toolfix):
    port, saved = free_port(), tmp_path / "flows.mitm"
    command = [BIN / "mitmdump", f"--mode=reverse:{ollama.url}@127.0.0.1:{port}"]
    if with_toolfix:
        command = [BIN / "toolfix", f"--listen={port}", f"--upstream={ollama.url}"]
    ollama.script(LEAK, f"Shall I?\n{LEAK}")
    with serving([*command, "--set", f"save_stream_file={saved}"], port) as proxy:
        assert ask(proxy.url, CHAT).status == ask(proxy.url, CHAT).status == 200
        wait_for(lambda: b"Shal" in saved.read_bytes())
    code, printed = toolfix("explain", saved)
    assert (code, "recovered get_weather" in printed, "no repair: a question leads" in printed) == (
        0,
        True,
        True,
    )


def test_explain_names_a_wrong_file(tmp_path):
    (text := tmp_path / "reply.txt").write_text(LEAK)
    assert "--tools" in toolfix("explain", text)[1]
    assert "No such file" in toolfix("explain", tmp_path / "missing")[1]
    (broken := tmp_path / "tools.json").write_text("[{")
    assert "not a JSON list of tools" in toolfix("explain", text, "--tools", broken)[1]
