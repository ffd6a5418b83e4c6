"""The questions that `toolfix check` asks."""

from dataclasses import dataclass

from toolfix.core.call import Call
from toolfix.wire_json import Json


def _tool(name: str, description: str, argument: str) -> Json:
    parameters = {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


TOOLS = [
    _tool("get_weather", "Current weather in a city", "city"),
    _tool("lookup_account", "Look up a customer account by email address", "email"),
]


@dataclass(frozen=True, slots=True)
class Probe:
    title: str
    messages: list[Json]
    tools: list[Json]
    expected: tuple[tuple[str, str], ...] = ()  # each call's tool, and a word of its arguments
    tool_choice: str = "auto"

    def problem(self, text: str, calls: list[Call]) -> str | None:
        if not calls and not text.strip():
            return "empty reply"
        if not self.expected:
            return "needless call" if calls else None
        if not calls:
            return "no call"
        found = all(
            any(call.name == name and word in call.as_text() for call in calls)
            for name, word in self.expected
        )
        return None if found and len(calls) == len(self.expected) else "wrong call"


def _user(text: str) -> list[Json]:
    return [{"role": "user", "content": text}]


_ROUND = [
    *_user("What is the weather in Oslo?"),
    {
        "role": "assistant",
        "tool_calls": [{"function": {"name": "get_weather", "arguments": {"city": "Oslo"}}}],
    },
    {"role": "tool", "tool_name": "get_weather", "content": "4 degrees, light snow"},
]
_WEATHER, _ACCOUNT = "get_weather", "lookup_account"

PROBES = (
    Probe("one tool", _user("What is the weather in Oslo?"), TOOLS[:1], ((_WEATHER, "Oslo"),)),
    Probe("the right tool", _user("Look up the account of ada@example.com."), TOOLS, ((_ACCOUNT, "ada@"),)),
    Probe(
        "two calls",
        _user("Get the weather in Lima and in Riga."),
        TOOLS,
        ((_WEATHER, "Lima"), (_WEATHER, "Riga")),
    ),
    Probe("no tool needed", _user("In one sentence, what is a refund?"), TOOLS),
    Probe("answer from a result", _ROUND, TOOLS),
    Probe("forced call", _user("I am off to Quito. Any tips?"), TOOLS, ((_WEATHER, "Quito"),), "required"),
)
