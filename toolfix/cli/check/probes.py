"""The questions that `toolfix check` asks."""

from dataclasses import dataclass

from toolfix.core.message import Call
from toolfix.core.wire_json import Json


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
class Expected:
    tool: str
    word: str  # of its arguments
    result: str = ""  # what the tool answers, if the probe goes on

    def fits(self, call: Call) -> bool:
        return call.name == self.tool and self.word.lower() in call.as_text().lower()


@dataclass(frozen=True, slots=True)
class Turn:
    """What a right reply has: these calls and no others, or else an answer."""

    calls: tuple[Expected, ...] = ()
    word: str = ""  # of the answer

    def problem(self, text: str, calls: tuple[Call, ...]) -> str | None:
        if not calls and not text.strip():
            return "empty reply"
        if not self.calls:
            return "needless call" if calls else None if self.word in text else "wrong answer"
        if not calls:
            return "no call"
        found = all(any(map(expected.fits, calls)) for expected in self.calls)
        return None if found and len(calls) == len(self.calls) else "wrong call"


@dataclass(frozen=True, slots=True)
class Probe:
    title: str
    messages: list[Json]
    tools: list[Json]
    turns: tuple[Turn, ...] = (Turn(),)
    tool_choice: str = "auto"


def _calls(*expected: Expected) -> tuple[Turn, ...]:
    return (Turn(expected),)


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

# The second call needs the first one's result.
_STEPS = (
    Turn((Expected(_ACCOUNT, "ada@", '{"name": "Ada", "city": "Turku"}'),)),
    Turn((Expected(_WEATHER, "Turku", "17 degrees, cloudy"),)),
    Turn(word="17"),
)
_TASK = "Look up the account of ada@example.com to find her city. Then tell me the temperature there."

PROBES = (
    Probe("one tool", _user("What is the weather in Oslo?"), TOOLS[:1], _calls(Expected(_WEATHER, "Oslo"))),
    Probe(
        "the right tool",
        _user("Look up the account of ada@example.com."),
        TOOLS,
        _calls(Expected(_ACCOUNT, "ada@")),
    ),
    Probe(
        "two calls",
        _user("Get the weather in Lima and in Riga."),
        TOOLS,
        _calls(Expected(_WEATHER, "Lima"), Expected(_WEATHER, "Riga")),
    ),
    Probe("no tool needed", _user("In one sentence, what is a refund?"), TOOLS),
    Probe("answer from a result", _ROUND, TOOLS),
    Probe(
        "forced call",
        _user("I am off to Quito. Any tips?"),
        TOOLS,
        _calls(Expected(_WEATHER, "Quito")),
        "required",
    ),
    Probe("three steps", _user(_TASK), TOOLS, _STEPS),
)
