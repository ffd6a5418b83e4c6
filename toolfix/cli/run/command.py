"""The user's command, and what it is given."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from yarl import URL

from toolfix.cli.errors import UserError
from toolfix.cli.run import model_choice
from toolfix.cli.run.agents import AGENTS, Setup
from toolfix.cli.run.child import find_program
from toolfix.cli.run.environment import pointed_at

_NEEDS_NO_MODEL = ["--version"], ["--help"], ["-h"]
_LAUNCHER_NOTE = (
    "toolfix: `ollama launch` saves the proxy's address in most agents' settings, and this one lasts only "
    "for this run. --listen PORT keeps it the same for the next."
)


@dataclass(frozen=True, slots=True)
class Command:
    name: str
    program: str
    arguments: list[str]
    model: str | None  # for a known agent

    @classmethod
    def read(cls, words: list[str], model: str | None) -> "Command":
        if not words:
            raise UserError("name a command, as in: toolfix run --model NAME -- claude")
        name, arguments = Path(words[0]).name, words[1:]
        if agent := AGENTS.get(name):
            program = find_program(words[0], agent.usual_folders)
            return cls(name, program, arguments, model or agent.model_in(arguments))
        command = cls(name, find_program(words[0]), arguments, None)
        if model and command._is_launcher:
            return cls(name, command.program, ["launch", f"--model={model}", *arguments[1:]], None)
        if model:
            raise UserError(
                f"--model is for {', '.join(AGENTS)} and `ollama launch`. Give {name} a model in its own way."
            )
        return command

    @property
    def _is_launcher(self) -> bool:
        return self.name == "ollama" and self.arguments[:1] == ["launch"]

    def warn_of_saved_address(self) -> None:
        """The launcher gives the known agents their address anew each time."""
        if self._is_launcher and AGENTS.keys().isdisjoint(self.arguments):
            print(_LAUNCHER_NOTE, file=sys.stderr)

    async def prepared(self, proxy: URL, scratch: Path) -> tuple[list[str], dict[str, str]]:
        """Its words and its environment."""
        setup = Setup()
        if (agent := AGENTS.get(self.name)) and self.arguments not in _NEEDS_NO_MODEL:
            model = await model_choice.describe(
                proxy, self.model or await model_choice.choose(proxy, self.name)
            )
            setup = agent.set_up(proxy, model, scratch)
        return [self.program, *setup.arguments, *self.arguments], pointed_at(proxy, os.environ) | setup.env
