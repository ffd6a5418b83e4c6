"""What each known agent needs beyond the common variables. None of its own files is edited."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import pairwise, takewhile

from toolfix.cli.run.agents import claude, codex, opencode
from toolfix.cli.run.agents.launch import Launch, Setup


@dataclass(frozen=True, slots=True)
class Agent:
    set_up: Callable[[Launch], Awaitable[Setup]]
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
    "claude": Agent(claude.set_up, ("--model",), usual_folders=("~/.local/bin", "~/.claude/local")),
    "codex": Agent(codex.set_up, ("--model", "-m")),
    "opencode": Agent(opencode.set_up, ("--model", "-m"), opencode.PREFIX, ("~/.opencode/bin",)),
}
