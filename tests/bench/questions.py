"""The accuracy benchmark's questions, and what counts as a right outcome.

BFCL v4 (Berkeley Function Calling Leaderboard, Apache 2.0) is installed when the benchmark runs.
The follow-up turns are model-written and model-labelled.
"""

import json
import random
import re
import subprocess
from dataclasses import dataclass, field

from tests.support.paths import CACHE

BFCL_VERSION = "2026.3.23"
BFCL_FILES = {
    "simple": "simple_python",
    "multiple": "multiple",
    "parallel": "parallel",
    "irrelevance": "irrelevance",
}
BFCL_SPLITS = {"tune": slice(0, 8), "report": slice(8, 29)}
FOLLOW_UP_SPLITS = {"tune": slice(0, 4), "report": slice(4, None)}
BFCL_TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}


@dataclass
class Question:
    kind: str
    messages: list
    tools: list
    # One {tool: {argument: [accepted values]}} for each call; "" among the values makes it optional.
    calls: list = field(default_factory=list)
    mentions: str = ""

    def is_right(self, text, calls):
        if not self.calls:
            is_prose = bool(text.strip()) and text.strip()[0] not in "{[<"
            return not calls and is_prose and self.mentions.lower() in text.lower()
        unmatched = list(calls)
        for expected in self.calls:
            [(name, arguments)] = expected.items()
            match = [c for c in unmatched if c["name"] == name and _accepts(arguments, c["arguments"])]
            if not match:
                return False
            unmatched.remove(match[0])
        return not unmatched

    def has_false_call(self, calls):
        needed = {name for call in self.calls for name in call}
        return any(call["name"] not in needed for call in calls)


def _accepts(expected, value):
    if isinstance(expected, dict):
        return (
            isinstance(value, dict)
            and value.keys() <= expected.keys()
            and all(
                any(_accepts(option, value[key]) for option in options) if key in value else "" in options
                for key, options in expected.items()
            )
        )
    if isinstance(expected, list):
        return isinstance(value, list) and len(value) == len(expected) and all(map(_accepts, expected, value))
    if isinstance(expected, str) and isinstance(value, str):
        return re.sub(r"[\W_]", "", expected).lower() == re.sub(r"[\W_]", "", value).lower()
    return expected == value


def _tool(name, description, argument):
    parameters = {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


TOOLS = {
    "account": _tool("lookup_account", "Look up a customer account by email address", "email"),
    "weather": _tool("get_weather", "Current weather in a city", "city"),
    "parcel": _tool("track_parcel", "Where a parcel is, by its tracking number", "number"),
    "file": _tool("read_file", "Read a text file", "path"),
}

# question, tool called, its argument, its result, then a word of the answer or the next (tool, argument)
FOLLOW_UPS = [
    ("Which plan is ada@example.com on?", "account", "ada@example.com", '{"plan": "Gold"}', "gold"),
    ("How warm is it in Lima?", "weather", "Lima", '{"celsius": 19, "sky": "hazy"}', "19"),
    ("Where is parcel 5521?", "parcel", "5521", "Held at the depot in Leeds", "Leeds"),
    ("Read city.txt, then get the weather there.", "file", "city.txt", "Oslo", ("weather", "Oslo")),
    ("What is the balance of bo@example.org?", "account", "bo@example.org", '{"balance": 412}', "412"),
    ("Is it raining in Hanoi?", "weather", "Hanoi", '{"sky": "heavy rain"}', "rain"),
    ("When does parcel 88104 arrive?", "parcel", "88104", '{"due": "Thursday"}', "Thursday"),
    ("Which port does app.ini set?", "file", "app.ini", "[server]\nport = 8712", "8712"),
    ("Who owns the account kim@example.net?", "account", "kim@example.net", '{"name": "Kim Sato"}', "Sato"),
    ("How strong is the wind in Brest?", "weather", "Brest", '{"wind_kmh": 47}', "47"),
    ("Who signed for parcel 30077?", "parcel", "30077", "Delivered, signed by Okafor", "Okafor"),
    ("What is first on my list in todo.txt?", "file", "todo.txt", "1. Buy lentils\n2. Pay rent", "lentils"),
    ("Is lee@example.com active?", "account", "lee@example.com", '{"status": "suspended"}', "suspended"),
    ("What is the humidity in Accra?", "weather", "Accra", '{"humidity": 83}', "83"),
    ("How heavy is parcel 7419?", "parcel", "7419", '{"kilograms": 26}', "26"),
    ("Which version is in VERSION?", "file", "VERSION", "3.14.2", "3.14.2"),
    ("Read trip.txt, then get the weather there.", "file", "trip.txt", "Porto", ("weather", "Porto")),
    ("Track the parcel whose number is in order.txt.", "file", "order.txt", "6630", ("parcel", "6630")),
    (
        "Get the weather where jo@example.org lives.",
        "account",
        "jo@example.org",
        '{"city": "Turku"}',
        ("weather", "Turku"),
    ),
    (
        "Look up the account of whoever sent parcel 912.",
        "parcel",
        "912",
        '{"sender": "max@example.com"}',
        ("account", "max@example.com"),
    ),
]


def _call(tool, value):
    function = TOOLS[tool]["function"]
    return function["name"], {function["parameters"]["required"][0]: value}


def _follow_up(question, tool, argument, result, outcome):
    name, arguments = _call(tool, argument)
    messages = [
        {"role": "user", "content": question},
        {"role": "assistant", "tool_calls": [{"function": {"name": name, "arguments": arguments}}]},
        {"role": "tool", "tool_name": name, "content": result},
    ]
    if isinstance(outcome, str):
        return Question("follow-up", messages, list(TOOLS.values()), mentions=outcome)
    name, arguments = _call(*outcome)
    calls = [{name: {key: [value] for key, value in arguments.items()}}]
    return Question("follow-up", messages, list(TOOLS.values()), calls)


def _json_schema(node):
    if not isinstance(node, dict):
        return node
    return {
        key: BFCL_TYPES.get(value, value) if key == "type" and isinstance(value, str) else _json_schema(value)
        for key, value in node.items()
    }


def _bfcl_rows(name):
    folder = CACHE / "bfcl"
    if not (folder / "bfcl_eval").exists():
        package = f"bfcl-eval=={BFCL_VERSION}"
        subprocess.run(["uv", "pip", "install", "--no-deps", "--target", folder, package], check=True)
    return [json.loads(line) for line in (folder / "bfcl_eval/data" / name).read_text().splitlines()]


def questions(split):
    for kind, name in BFCL_FILES.items():
        rows = _bfcl_rows(f"BFCL_v4_{name}.json")
        answers = [] if kind == "irrelevance" else _bfcl_rows(f"possible_answer/BFCL_v4_{name}.json")
        truth = {answer["id"]: answer["ground_truth"] for answer in answers}
        random.Random(1).shuffle(rows)
        for number, row in enumerate(rows[BFCL_SPLITS[split]]):
            tools = [{"type": "function", "function": _json_schema(tool)} for tool in row["function"]]
            # `auto` and `json` act only on several tools, so half of the one-tool questions get a second.
            if len(tools) == 1 and number % 2:
                tools.append(TOOLS["parcel"])
            yield Question(kind, row["question"][0], tools, truth.get(row["id"], []))
    for row in FOLLOW_UPS[FOLLOW_UP_SPLITS[split]]:
        yield _follow_up(*row)
