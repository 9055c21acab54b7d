"""Keeps one user's requests from taking all of the server's threads."""

import asyncio
from weakref import WeakValueDictionary

# Requests that only read are quick, so they never queue behind the same user's writes.
_LANES = {"/v1/recall": "quick", "/v1/profile": "quick", "/v1/search": "quick", "/mcp": "mcp"}
_LANES |= {"/v1/chat/completions": "chat"}
_LANES |= {f"/inspector/{name}": "quick" for name in ("facts", "cards", "conversations")}
_AT_ONCE = {"quick": 16, "slow": 4, "mcp": 8, "chat": 64}
# The most that all users' requests may take together.
THREADS = 256


class Turns:
    """A request that must wait for its user's earlier ones does so on the event loop, where it costs no thread."""

    def __init__(self) -> None:
        self._queues: WeakValueDictionary[tuple[str, str], asyncio.Semaphore] = WeakValueDictionary()

    def of(self, user_id: str, method: str, path: str) -> asyncio.Semaphore:
        lane = _LANES.get(path, "quick" if method == "GET" else "slow")
        return self._queues.setdefault((user_id, lane), asyncio.Semaphore(_AT_ONCE[lane]))
