"""What each known agent needs beyond the common variables. It follows `ollama launch`, but edits no file."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from pathlib import Path

from yarl import URL

from toolfix.cli.errors import UserError
from toolfix.cli.run.environment import DUMMY_KEY
from toolfix.cli.run.model_choice import Chosen
from toolfix.core.wire_json import Json, load_object, readable

CODEX_USUAL_CONTEXT = 128_000


@dataclass(frozen=True, slots=True)
class Setup:
    arguments: list[str] = field(default_factory=list)  # they go before the user's, which can override them
    env: dict[str, str] = field(default_factory=dict)


def _claude(proxy: URL, model: Chosen, scratch: Path) -> Setup:
    tiers = (f"ANTHROPIC_DEFAULT_{tier}_MODEL" for tier in ("FABLE", "OPUS", "SONNET", "HAIKU"))
    env = {
        "ANTHROPIC_BASE_URL": str(proxy),
        "ANTHROPIC_AUTH_TOKEN": DUMMY_KEY,
        "ANTHROPIC_API_KEY": "",  # it would ask whether to use one
        "ANTHROPIC_CUSTOM_HEADERS": "",
        **{f"CLAUDE_CODE_USE_{cloud}": "" for cloud in ("BEDROCK", "VERTEX", "FOUNDRY")},
        **dict.fromkeys((*tiers, "ANTHROPIC_SMALL_FAST_MODEL", "CLAUDE_CODE_SUBAGENT_MODEL"), model.name),
        # Each of these two changes the prompt from turn to turn, so that Ollama would read it all again.
        "CLAUDE_CODE_ATTRIBUTION_HEADER": "0",
        "CLAUDE_CODE_TOTAL_TOKENS_REMINDER": "off",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_FEEDBACK_COMMAND": "1",
        "CLAUDE_CODE_DISABLE_FEEDBACK_SURVEY": "1",
    }
    if model.is_cloud and model.largest_context:
        env["CLAUDE_CODE_AUTO_COMPACT_WINDOW"] = str(model.largest_context)
    # The `env` of the user's settings.json overrides the environment, and --settings overrides that.
    return Setup(["--model", model.name, "--settings", json.dumps({"env": env})], env)


def _codex(proxy: URL, model: Chosen, scratch: Path) -> Setup:
    entry = {
        "slug": model.name,
        "display_name": model.name,
        "context_window": model.largest_context or CODEX_USUAL_CONTEXT,
        "input_modalities": ["text", "image"] if model.sees else ["text"],
        "truncation_policy": {"mode": "tokens" if model.is_cloud else "bytes", "limit": 10000},
        "base_instructions": "",
        "shell_type": "default",
        "visibility": "list",
        "priority": 0,
        "supported_in_api": True,
        "support_verbosity": True,
        "default_verbosity": "low",
        "supports_parallel_tool_calls": False,
        "supports_reasoning_summaries": False,
        "supported_reasoning_levels": [],
        "experimental_supported_tools": [],
    }
    (catalog := scratch / "models.json").write_text(json.dumps({"models": [entry]}))
    # A provider of the user's by the same name would be merged with this one.
    settings = {
        "model": model.name,
        "model_catalog_json": str(catalog),
        "model_provider": "toolfix-run",
        "model_providers.toolfix-run.name": "Ollama through toolfix",
        "model_providers.toolfix-run.base_url": f"{proxy}/v1",
        "model_providers.toolfix-run.wire_api": "responses",
    }
    return Setup([word for name, value in settings.items() for word in ("-c", f"{name}={readable(value)}")])


def _opencode(proxy: URL, model: Chosen, scratch: Path) -> Setup:
    entry: Json = {"name": model.name}
    if model.sees:
        entry["modalities"] = {"input": ["text", "image"], "output": ["text"]}
    if model.thinks:
        entry["reasoning"] = True
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "name": "Ollama through toolfix",
        "options": {"baseURL": f"{proxy}/v1"},
        "models": {model.name: entry},
    }
    variable = "OPENCODE_CONFIG_CONTENT"
    try:
        config = load_object(os.environb.get(variable.encode()) or b"{}")
        config["provider"] = (config.get("provider") or {}) | {"ollama": provider}
    except (ValueError, TypeError) as error:
        raise UserError(f"toolfix adds to {variable}, so it must be a JSON config: {error}") from None
    return Setup(env={variable: json.dumps(config | {"model": f"ollama/{model.name}"})})


@dataclass(frozen=True, slots=True)
class Agent:
    set_up: Callable[[URL, Chosen, Path], Setup]  # the folder is for files that last as long as the run
    model_flags: tuple[str, ...]
    model_prefix: str = ""
    usual_folders: tuple[str, ...] = ()  # where its installer puts it, which may not be on the path

    def model_in(self, arguments: list[str]) -> str | None:
        """The model that the agent's own flag names."""
        flags = takewhile(lambda word: word != "--", arguments)
        words = [part for word in flags for part in (word.split("=", 1) if word[:1] == "-" else [word])]
        named = [value for flag, value in pairwise(words) if flag in self.model_flags]
        return named[-1].removeprefix(self.model_prefix) if named else None


AGENTS = {
    "claude": Agent(_claude, ("--model",), usual_folders=("~/.local/bin", "~/.claude/local")),
    "codex": Agent(_codex, ("--model", "-m")),
    "opencode": Agent(_opencode, ("--model", "-m"), "ollama/", ("~/.opencode/bin",)),
}
