"""Public runs of larger models, installed on first use and converted to OpenAI's form."""

import ast
import json
import subprocess
from pathlib import Path

from rich.progress import track
from ruamel.yaml import YAML

from benchmarks.printed_schemas import home_assistant_tool
from tests.support.downloads import downloaded
from tests.support.paths import CACHE

HOME_MODELS = (
    "qwen3-8b",
    "ministral-3-8b",
    "qwen3.6-27b",
    "qwen3-30b-a3b-instruct",
    "glm-4.7-flash",
    "gpt-oss-120b",
)
COMMAND = {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]}


def checkout(repository, commit, *patterns):
    """Downloads only the files that fit the patterns."""

    def clone(target):
        for step in (
            ("clone", "--filter=blob:none", "--no-checkout", f"https://github.com/{repository}", target),
            ("-C", target, "sparse-checkout", "set", "--no-cone", *patterns),
            ("-C", target, "checkout", "--quiet", commit),
        ):
            subprocess.run(["git", *step], check=True)

    return downloaded(CACHE / f"{Path(repository).name}-{commit[:7]}", clone)


def home_assistant():
    """The first two of the five runs of each task."""
    patterns = [f"reports/{kind}/*/{m}/*-[01].yaml" for kind in ("assist", "questions") for m in HOME_MODELS]
    commit = "d5ebbf09893d5753e051cdda76c6dbba479fa116"
    folder, yaml = checkout("allenporter/home-assistant-datasets", commit, *patterns), YAML(typ="safe")
    for path in track([path for pattern in patterns for path in sorted(folder.glob(pattern))], "Reading"):
        trace = yaml.load(path)["context"]["conversation_trace"]
        [detail] = (event["data"] for event in trace if event["event_type"] == "agent_detail")
        tools = [home_assistant_tool(tool["name"], tool["parameters"]) for tool in detail["tools"]]
        messages = [home_assistant_message(message) for message in detail["messages"]]
        yield str(path.relative_to(folder)), path.parent.name, tools, messages


def home_assistant_message(message):
    if message["role"] == "tool_result":
        result = json.dumps(message["tool_result"], default=str)
        return {"role": "tool", "content": result, "tool_call_id": message["tool_call_id"]}
    calls = [
        {
            "id": call["id"],
            "type": "function",
            "function": {"name": call["tool_name"], "arguments": json.dumps(call["tool_args"])},
        }
        for call in message.get("tool_calls") or ()
    ]
    return {**message, "tool_calls": calls, "reasoning": message.get("thinking_content")}


def coding():
    """Every other run."""
    pattern = "swebench-results/*/*/*.traj.json"
    folder = checkout("f56e751/local-coding-agent-bench", "ccb0fdaaf803039f61ea24a633806249db46c70d", pattern)
    tools = [{"type": "function", "function": {"name": "bash", "parameters": COMMAND}}]
    for path in sorted(folder.glob(pattern))[::2]:
        messages = json.loads(path.read_bytes())["messages"]
        yield str(path.relative_to(folder)), "qwen3-coder-30b", tools, messages


def airline():
    """Every fourth run."""
    runs, sources = "historical_trajectories/gpt-4o-airline.json", "tau_bench/envs/airline/tools/[a-z]*.py"
    folder = checkout("sierra-research/tau-bench", "59a200c6d575d595120f1cb70fea53cef0632f6b", runs, sources)
    tools = [described_tool(path.read_bytes()) for path in sorted(folder.glob(sources))]
    for run in json.loads((folder / runs).read_bytes())[::4]:
        yield f"{runs}:{run['task_id']}.{run['trial']}", "gpt-4o", tools, run["traj"]


def described_tool(source):
    """Reads what `get_info` returns, without running downloaded code."""
    functions = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef))
    return ast.literal_eval(next(f for f in functions if f.name == "get_info").body[-1].value)


def plain(messages):
    """Leaves out the system prompt, and what a harness noted for itself."""
    fields = "role", "tool_calls", "tool_call_id", "reasoning"
    return [
        {"content": message.get("content") or "", **{key: message[key] for key in fields if message.get(key)}}
        for message in messages
        if message["role"] in ("user", "assistant", "tool")
    ]


def public_runs():
    for source in home_assistant, coding, airline:
        for place, model, tools, messages in source():
            yield place, model, tools, plain(messages)
