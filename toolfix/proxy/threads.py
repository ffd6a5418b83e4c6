import asyncio
from collections.abc import Callable

LARGE = 256 * 1024


async def in_thread_if_large[T](size: int, work: Callable[[], T]) -> T:
    """Does work on a large input in a thread, so that other streams go on meanwhile."""
    return await asyncio.to_thread(work) if size > LARGE else work()
