"""Chooses an agent's model."""

import sys
from contextlib import suppress

from rich.console import Console
from rich.prompt import IntPrompt

from toolfix.cli import UserError
from toolfix.cli.run.catalog import Catalog
from toolfix.core.printable import printable


async def choose(catalog: Catalog, agent: str) -> str:
    """For when the user has named none."""
    names = await catalog.chat_models()
    if len(names) == 1:
        return names[0]
    if names and sys.stdin.isatty() and sys.stderr.isatty():
        with suppress(EOFError):
            return _pick(names, agent)
    offer = f"These are there: {', '.join(names)}" if names else "None is listed; `ollama pull` gets one."
    raise UserError(f"choose a model: toolfix run --model NAME -- {agent}\n{offer}")


def _pick(names: list[str], agent: str) -> str:
    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    for number, name in enumerate(names, 1):
        console.print(f"{number:3}  {printable(name)}")
    numbers = [str(number) for number in range(1, len(names) + 1)]
    question = f"Which model for {agent}? (--model NAME skips this)"
    return names[IntPrompt.ask(question, console=console, choices=numbers, show_choices=False) - 1]
