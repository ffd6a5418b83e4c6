import pytest
from yarl import URL

from toolfix.cli import UserError
from toolfix.cli.run.agents import AGENTS
from toolfix.cli.run.child import find_program
from toolfix.cli.run.command import Command
from toolfix.cli.run.credentials import key_from
from toolfix.cli.run.environment import pointed_at

PROXY = URL("http://127.0.0.1:5")


def program(path, mode=0o755):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode)
    return str(path)


@pytest.mark.parametrize(
    ("inherited", "expected"),
    [
        ({}, (None, None)),
        ({"HTTP_PROXY": "x"}, ("127.0.0.1", "127.0.0.1")),
        ({"all_proxy": "x", "NO_PROXY": ".corp"}, (".corp,127.0.0.1", ".corp,127.0.0.1")),
        ({"https_proxy": "x", "no_proxy": "*", "NO_PROXY": "a"}, ("*", "a,127.0.0.1")),
    ],
)
def test_the_proxy_is_reached_without_the_users_http_proxy(inherited, expected):
    env = pointed_at(PROXY, inherited)
    assert (env.get("no_proxy"), env.get("NO_PROXY")) == expected


@pytest.mark.parametrize("name", ["ANTHROPIC_CUSTOM_HEADERS", "CODEX_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"])
def test_keys_for_another_server_are_withheld(name):
    assert "sk-real" not in str(pointed_at(PROXY, {name: "sk-real"}))


@pytest.mark.parametrize("cloud", ["BEDROCK", "MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD", "GATEWAY"])
def test_no_command_keeps_a_switch_to_another_provider(cloud):
    assert f"CLAUDE_CODE_USE_{cloud}" not in pointed_at(PROXY, {f"CLAUDE_CODE_USE_{cloud}": "1"})


@pytest.mark.parametrize(
    ("users", "path"),
    [("", "/v1"), ("http://gpu:11434", ""), ("https://a:b@gpu/v1/", "/v1/"), ("gpu:11434/api", "/api")],
)
def test_ollama_base_url_keeps_the_users_path(users, path):
    assert pointed_at(PROXY, {"OLLAMA_BASE_URL": users})["OLLAMA_BASE_URL"] == f"{PROXY}{path}"


@pytest.mark.parametrize(
    ("agent", "arguments", "model"),
    [
        ("claude", ["-p", "--model", "a", "--model=b"], "b"),
        ("claude", ["-m", "a", "--", "--model", "b"], None),
        ("codex", ["exec", "-m", "a=b", "Hi"], "a=b"),
        ("codex", ["--model"], None),
        ("opencode", ["-m", "ollama/hf.co/a:Q4"], "hf.co/a:Q4"),
    ],
)
def test_an_agents_own_flag_names_the_model(agent, arguments, model):
    assert AGENTS[agent].model_in(arguments) == model


def test_ollamas_launcher_gets_the_model_and_a_warning_where_it_saves_the_address(tmp_path, capsys):
    ollama = program(tmp_path / "ollama")
    command = Command.read([ollama, "launch", "claude", "--", "-p"], "a")
    assert command.arguments == ["launch", "--model=a", "claude", "--", "-p"]
    command.warn_of_saved_address()
    Command.read([ollama, "launch", "pi"], None).warn_of_saved_address()
    assert capsys.readouterr().err.count("--listen") == 1
    with pytest.raises(UserError, match="in its own way"):
        Command.read([ollama, "run"], "a")


def test_an_agent_is_found_where_its_installer_puts_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    installed = program(tmp_path / ".opencode/bin/opencode")
    assert Command.read(["opencode"], None).program == installed


def test_what_is_not_executable_exits_as_in_a_shell(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    for name in (program(tmp_path / "notes", 0o644), "notes", str(tmp_path)):
        with pytest.raises(UserError) as refused:
            find_program(name)
        assert refused.value.exit_code == 126


def test_a_key_given_in_place_of_its_variable_is_not_shown():
    with pytest.raises(UserError, match="name of an environment variable") as refused:
        key_from("sk-real")
    assert "sk-real" not in str(refused.value)
