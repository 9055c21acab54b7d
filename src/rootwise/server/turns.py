"""Shares the server's threads fairly among users and requests."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from weakref import WeakValueDictionary

# Requests that only read are quick, so they never queue behind the same user's writes.
_LANES = {"/v1/recall": "quick", "/v1/profile": "quick", "/v1/search": "quick", "/mcp": "mcp"}
_LANES |= {"/v1/chat/completions": "chat"}
_LANES |= {f"/inspector/{name}": "quick" for name in ("facts", "cards", "conversations")}
_AT_ONCE = {"quick": 16, "slow": 4, "mcp": 8, "chat": 64}
# The most that all users' requests may take together.
THREADS = 256
# Requests start a few at a time and in order, since many threads share one interpreter unfairly.
_PLACES = 4
# One that takes longer is probably waiting for a model or a client, so the next may start beside it.
_PLACE_SECONDS = 0.1


class Turns:
    """A request that must wait for others does so on the event loop, where it costs no thread."""

    def __init__(self) -> None:
        self._queues: WeakValueDictionary[tuple[str, str], asyncio.Semaphore] = WeakValueDictionary()
        self._places = asyncio.Semaphore(_PLACES)

    @asynccontextmanager
    async def of(self, user_id: str, method: str, path: str) -> AsyncIterator[None]:
        """Waits first for the user's own earlier requests, and then for a place among everyone's."""
        lane = _LANES.get(path, "quick" if method == "GET" else "slow")
        async with self._queues.setdefault((user_id, lane), asyncio.Semaphore(_AT_ONCE[lane])):
            await self._places.acquire()
            # Cached, so that the place is given up only once.
            give_up_place = cache(self._places.release)
            timer = asyncio.get_running_loop().call_later(_PLACE_SECONDS, give_up_place)
            try:
                yield
            finally:
                timer.cancel()
                give_up_place()
