"""A toolfix in a process of its own, which lasts as long as the check."""

import asyncio
import socket
import sys
from asyncio.subprocess import PIPE, STDOUT
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from yarl import URL

from toolfix.cli import UserError


@asynccontextmanager
async def own_proxy(upstream: URL, settings: list[str]) -> AsyncIterator[URL]:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
        # A connection that has just ended keeps the system from giving the port away while the proxy starts.
        with socket.create_connection(("127.0.0.1", port)):
            spare.accept()[0].close()
    flags = [f"--upstream={upstream}", f"--listen={port}", *(f"--set={setting}" for setting in settings)]
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "toolfix", *flags, stdout=PIPE, stderr=STDOUT
    )
    try:
        assert process.stdout
        try:
            await process.stdout.readuntil(b"Point clients at")
        except asyncio.IncompleteReadError as ended:
            raise UserError(f"the proxy did not start:\n{ended.partial.decode(errors='replace')}") from None
        yield URL.build(scheme="http", host="127.0.0.1", port=port)
    finally:
        if process.returncode is None:
            process.terminate()
        await process.communicate()
