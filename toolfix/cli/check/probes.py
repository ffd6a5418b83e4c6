"""The questions that `toolfix check` asks."""

from dataclasses import dataclass

from toolfix.core.message import Call
from toolfix.core.wire_json import Json


def _tool(name: str, description: str, argument: str) -> Json:
    parameters = {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]}
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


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
class Step:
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
    steps: tuple[Step, ...] = (Step(),)
    tool_choice: str = "auto"


def _user(text: str) -> list[Json]:
    return [{"role": "user", "content": text}]


def _weather(*cities: str) -> tuple[Step, ...]:
    return (Step(tuple(Expected("get_weather", city) for city in cities)),)


_OSLO = _user("What is the weather in Oslo?")
_ROUND: list[Json] = [
    {
        "role": "assistant",
        "tool_calls": [{"function": {"name": "get_weather", "arguments": {"city": "Oslo"}}}],
    },
    {"role": "tool", "tool_name": "get_weather", "content": "4 degrees, light snow"},
]
# The second call needs the first one's result.
_TASK = "Look up the account of ada@example.com to find her city. Then tell me the temperature there."
_STEPS = (
    Step((Expected("lookup_account", "ada@", '{"name": "Ada", "city": "Turku"}'),)),
    Step((Expected("get_weather", "Turku", "17 degrees, cloudy"),)),
    Step(word="17"),
)

PROBES = (
    Probe("one tool", _OSLO, TOOLS[:1], _weather("Oslo")),
    Probe("the right tool", _user("Look up the account of ada@example.com."), TOOLS, _STEPS[:1]),
    Probe("two calls", _user("Get the weather in Lima and in Riga."), TOOLS, _weather("Lima", "Riga")),
    Probe("no tool needed", _user("In one sentence, what is a refund?"), TOOLS),
    Probe("answer from a result", _OSLO + _ROUND, TOOLS),
    Probe("forced call", _user("I am off to Quito. Any tips?"), TOOLS, _weather("Quito"), "required"),
    Probe("three steps", _user(_TASK), TOOLS, _STEPS),
)
