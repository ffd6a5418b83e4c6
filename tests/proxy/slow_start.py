"""A script that holds mitmproxy between listening and running, until the file named in GO exists."""

import asyncio
import os


async def running():
    while not await asyncio.to_thread(os.path.exists, os.environ["GO"]):
        await asyncio.sleep(0.02)
