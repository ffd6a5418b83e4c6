"""Claude Code."""

import json
import re
from pathlib import Path

from toolfix.cli import UserError
from toolfix.cli.run.agents.launch import Launch, Setup, room_for_reply
from toolfix.cli.run.environment import CLAUDE_ROUTES, DUMMY_KEY
from toolfix.core.wire_json import Json, load_object

_MODELS = (
    *(f"ANTHROPIC_DEFAULT_{tier}_MODEL" for tier in ("FABLE", "OPUS", "SONNET", "HAIKU")),
    *(f"ANTHROPIC_{use}" for use in ("MODEL", "DEFAULT_MODEL", "SMALL_FAST_MODEL")),
    *(
        f"CLAUDE_CODE_{use}_MODEL"
        for use in ("SUBAGENT", "WORKFLOW_SUBAGENT", "AUTO_MODE", "BG_CLASSIFIER", "WEB_SEARCH")
    ),
)
_CONTEXT, _OUTPUT = "CLAUDE_CODE_MAX_CONTEXT_TOKENS", "CLAUDE_CODE_MAX_OUTPUT_TOKENS"
# Claude Code compacts when no more than these two are left of its window, in tokens.
_MOST_KEPT_FOR_REPLY, _ALSO_KEPT_FREE = 20_000, 13_000
_ROOM_TO_WORK = 32_000
# In a permission rule, a path with one leading slash starts at the folder of its settings file.
_RULE_FROM_FOLDER = re.compile(r"^((?:Read|Edit|Write|NotebookEdit|Glob|Grep)\()/(?!/)")


async def set_up(launch: Launch) -> Setup:
    # Only the last --settings counts, so the user's and toolfix's become one.
    given, arguments = _take_settings(launch.arguments)
    try:
        settings = _read(given)
        users_env = {**(settings.get("env") or {})}
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise UserError(
            f"toolfix adds to --settings, so it must be JSON or a file of JSON: {error}"
        ) from None
    env = _variables(launch) | _sizes(launch.model.context, launch.env | users_env)
    # The `env` of the user's settings.json overrides the environment, and --settings overrides that.
    merged = json.dumps(settings | {"env": users_env | env})
    if settings:  # which may hold secrets, and anyone can read a command line
        (file := launch.scratch / "settings.json").write_text(merged)
        merged = str(file)
    return Setup(["--model", launch.model.name, "--settings", merged, *arguments], env)


def _variables(launch: Launch) -> dict[str, str]:
    return {
        "ANTHROPIC_BASE_URL": str(launch.proxy),
        "ANTHROPIC_AUTH_TOKEN": DUMMY_KEY,
        "ANTHROPIC_API_KEY": "",  # it would ask whether to use one
        "ANTHROPIC_CUSTOM_HEADERS": "",
        **dict.fromkeys(CLAUDE_ROUTES, ""),
        **dict.fromkeys(_MODELS, launch.model.name),
        "CLAUDE_CODE_SUBAGENT_MODEL_FORCE": "1",  # also for a subagent that names its own
        "CLAUDE_CODE_AUTO_MODE_SERVER": "0",  # only Anthropic's server can judge a command itself
        # Each of these two changes the prompt from turn to turn, so that Ollama would read it all again.
        "CLAUDE_CODE_ATTRIBUTION_HEADER": "0",
        "CLAUDE_CODE_TOTAL_TOKENS_REMINDER": "off",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_FEEDBACK_COMMAND": "1",
        "CLAUDE_CODE_DISABLE_FEEDBACK_SURVEY": "1",
    }


def _sizes(context: int | None, users: dict[str, str]) -> dict[str, str]:
    """The user may choose a smaller context, and any length of reply."""
    if not context:
        return {}
    reply = _number(users.get(_OUTPUT)) or room_for_reply(context)
    # With the real size of a small context, its own prompt would all but fill what is left. It would
    # compact at every other turn, and then give up. So there it is told more, to compact at three quarters.
    compacts_at = min(context - room_for_reply(context), _ROOM_TO_WORK)
    window = max(context, compacts_at + min(reply, _MOST_KEPT_FOR_REPLY) + _ALSO_KEPT_FREE)
    return {_CONTEXT: str(min(window, _number(users.get(_CONTEXT)) or window)), _OUTPUT: str(reply)}


def _number(value: object) -> int | None:
    return int(str(value)) if str(value).isdecimal() else None


def _take_settings(arguments: list[str]) -> tuple[str, list[str]]:
    given, others, words = "{}", [], iter(arguments)
    for word in words:
        if word == "--settings":
            given = next(words, "")
        elif word.startswith("--settings="):
            given = word.partition("=")[2]
        else:
            others += [word, *words] if word == "--" else [word]
    return given, others


def _read(given: str) -> Json:
    if given.lstrip().startswith("{"):
        return load_object(given.encode())
    file = Path(given).absolute()
    settings = load_object(file.read_text("utf-8-sig").strip().encode() or b"{}")
    for rules in (settings.get("permissions") or {}).values():
        if isinstance(rules, list):
            rules[:] = [
                _RULE_FROM_FOLDER.sub(lambda tool: f"{tool[1]}/{file.parent}/", rule) for rule in rules
            ]
    return settings
