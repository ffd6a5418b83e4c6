import re
from dataclasses import replace

import pytest

from tests.support.cases import OSLO, TAGGED
from tests.support.client import HTTP, ask
from tests.support.forked import run_to_the_end
from tests.support.paths import ROOT
from tests.support.proxy import BIN, free_port, serving
from tests.support.wire import CHAT, Reply
from toolfix.core.options import OPTIONS, read_entries
from toolfix.core.settings import DEFAULTS, Settings


def settings_of(model, *entries, **common):
    return replace(Settings(**common, model_entries=read_entries(entries)).for_model(model), model_entries=())


@pytest.mark.parametrize(
    ("glob", "fitting", "others"),
    [
        ("qwen3*", ["qwen3", "Qwen3-Coder:30B"], ["qwen2.5", "hf.co/x/qwen3"]),
        ("LLAMA3", ["llama3", "llama3:latest"], ["llama3:8b", "llama3.1"]),
        ("llama3:latest", ["llama3", "llama3:latest"], ["llama3:8b"]),
        ("llama3:*", ["llama3", "llama3:8b"], ["llama3.1"]),
        ("*/qwen3-?b", ["Qwen/Qwen3-8B", "host:5000/x/qwen3-4b"], ["qwen3-8b"]),
        ("glm[1m]", ["glm[1m]"], ["glm"]),
        ("*", ["anything", ""], []),
    ],
)
def test_which_names_fit(glob, fitting, others):
    assert [
        name for name in fitting + others if settings_of(name, f"{glob} retries=7").retries == 7
    ] == fitting


@pytest.mark.parametrize(
    "entry",
    [
        "q* format=always context=8k",
        "  q*\ttoolfix_format=ALWAYS,  Context = 8K ",
        "'q*' format=\"always\" context=8192",
        "q* format=always\r\n\r\nq* context=8k\r\n",
    ],
)
def test_the_ways_to_write_an_entry(entry):
    assert settings_of("qwen3", "", entry) == Settings(format="always", context=8192)


@pytest.mark.parametrize(
    "option", [option for option in OPTIONS if option.is_per_model], ids=lambda o: o.name
)
def test_every_option_of_a_request_can_be_set(option):
    assert settings_of("m", f"m {option.name}={option.default}", **{option.field: None}) == DEFAULTS


def test_entries_add_up_and_the_later_wins():
    entries = ("* retries=2 format=lazy", "qwen* retries=3", "llama* retries=4")
    assert settings_of("qwen3", *entries, keepalive=5) == Settings(format="lazy", retries=3, keepalive=5)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("qwen3*", "and then its options"),
        ("format=always retries=2", "a model's name or a glob"),
        ("qwen3* always", "'always' is not OPTION=VALUE"),
        ("qwen3* format=yes", "toolfix_format must be one of auto, "),
        ("qwen3* retries=", "toolfix_retries must be from 0"),
        ("qwen3* fromat=off", "'fromat' cannot be set for a model; these can: format, "),
        ("qwen3* body_limit=1m", "'body_limit' cannot be set for a model"),
        ("qwen3* toolfix_hosts=a", "'toolfix_hosts' cannot be set for a model"),
    ],
)
def test_a_bad_entry_is_refused_with_its_cause(entry, cause):
    with pytest.raises(ValueError, match=f"^toolfix_model {re.escape(repr(entry))}: .*{re.escape(cause)}"):
        read_entries(["llama3 retries=2", entry])


def test_a_change_in_mitmweb_applies_to_requests_and_listings(ollama, web):
    def capabilities(name):
        shown = HTTP.post(f"{web.url}/api/show", json={"model": name}).json()["capabilities"]
        assert {"name": name, "capabilities": shown} in HTTP.get(f"{web.url}/api/tags").json()["models"]
        return shown

    ollama.respond = lambda seen: Reply(TAGGED)
    ollama.models["plainer"] = ollama.models["plain"]
    try:
        entries = ["tag* recover=strict", "plain format=off"]
        web.api.put("/options", json={"toolfix_model": entries}).raise_for_status()
        refused = web.api.put("/options", json={"toolfix_model": ["tag* recover=some"]})
        assert (refused.status_code, "toolfix_recover must be" in refused.text) == (400, True)
        assert (ask(web.url, CHAT).calls, ask(web.url, CHAT, model="parser").calls) == ([], [OSLO])
        assert (capabilities("plain"), capabilities("plainer")) == (["completion"], ["completion", "tools"])
    finally:
        web.api.put("/options", json={"toolfix_model": []}).raise_for_status()
    assert ask(web.url, CHAT).calls == [OSLO]


def command(program, port, upstream, confdir, config):
    (confdir / "config.yaml").write_text(config)
    own = {
        "toolfix": [f"--listen={port}", f"--upstream={upstream}"],
        "mitmdump": ["-s", ROOT / "addon.py", f"--mode=reverse:{upstream}@127.0.0.1:{port}"],
    }
    return [BIN / program, *own[program], f"--set=confdir={confdir}"]


@pytest.mark.parametrize(
    ("program", "config", "flags"),
    [
        ("toolfix", "", ["--set=toolfix_model=tag* recover=strict", "--set=toolfix_model=x retries=2"]),
        ("toolfix", "toolfix_model: tag* recover=strict", []),
        ("mitmdump", "toolfix_model:\n  - x retries=2\n  - tag* recover=strict", []),
    ],
)
def test_entries_from_flags_and_the_config_file(ollama, tmp_path, program, config, flags):
    ollama.respond, port = lambda seen: Reply(TAGGED), free_port()
    with serving([*command(program, port, ollama.url, tmp_path, config), *flags], port) as proxy:
        assert (ask(proxy.url, CHAT).calls, ask(proxy.url, CHAT, model="parser").calls) == ([], [OSLO])


@pytest.mark.parametrize(
    ("program", "config", "cause"),
    [
        ("mitmdump", "toolfix_model:\n  - qwen3*: format=off", "must be one line of text"),
        ("toolfix", "toolfix_model: qwen3* format=yes", "toolfix_format must be one of"),
    ],
)
def test_a_bad_entry_stops_the_start(ollama, tmp_path, program, config, cause):
    words = command(program, free_port(), ollama.url, tmp_path, config)
    code, printed = run_to_the_end(words)
    assert (code, cause in printed, "Traceback" in printed) == (1, True, False)
