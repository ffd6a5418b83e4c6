"""What an agent's set-up is given, and what it returns."""

import asyncio
import subprocess
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile

from yarl import URL

from toolfix.cli.run.catalog import Catalog, Described

QUERY_SECONDS = 60
MOST_FOR_A_REPLY = 32_000  # tokens, which is what the agents allow by themselves


@dataclass(frozen=True, slots=True)
class Setup:
    arguments: list[str]
    env: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Launch:
    program: str
    arguments: list[str]  # the user's
    env: dict[str, str]  # already pointed at the proxy
    proxy: URL
    model: Described
    catalog: Catalog
    scratch: Path  # a private folder that lasts as long as the run

    async def query(self, arguments: list[str], env: dict[str, str], folder: Path | None = None) -> bytes:
        """Runs the agent briefly, to learn something that only it knows. Empty if it prints nothing."""
        # A file, because opencode can exit before a pipe has taken all of its output.
        with TemporaryFile(dir=self.scratch) as output:
            with suppress(OSError, subprocess.TimeoutExpired):
                await asyncio.to_thread(
                    subprocess.run,
                    [self.program, *arguments],
                    env=self.env | env,
                    cwd=folder,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.DEVNULL,
                    timeout=QUERY_SECONDS,
                )
            output.seek(0)
            return output.read()


def room_for_reply(context: int) -> int:
    """An agent keeps this much of the context free. Its usual amount would be most of a local model's."""
    return min(context // 4, MOST_FOR_A_REPLY)
