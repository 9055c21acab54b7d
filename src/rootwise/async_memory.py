"""`Memory` for asyncio: each call runs the one implementation on a worker thread."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from rootwise.memory import Memory

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _awaitable(
    method: Callable[Concatenate[Memory, _Arguments], _Result],
) -> Callable[Concatenate["AsyncMemory", _Arguments], Coroutine[Any, Any, _Result]]:
    @wraps(method)
    async def call(self: "AsyncMemory", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        return await asyncio.to_thread(method, self._memory, *args, **kwargs)

    return call


def _opening(init: Callable[Concatenate[Memory, _Arguments], None]) -> Callable[Concatenate[Any, _Arguments], None]:
    @wraps(init)
    def call(self: Any, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> None:
        self._memory = Memory.__new__(Memory)
        init(self._memory, *args, **kwargs)

    return call


class AsyncMemory:
    """Takes the same arguments as `Memory`, and has its methods as coroutines."""

    _memory: Memory

    __init__ = _opening(Memory.__init__)
    add = _awaitable(Memory.add)
    recall = _awaitable(Memory.recall)
    profile = _awaitable(Memory.profile)
    search = _awaitable(Memory.search)
    people = _awaitable(Memory.people)
    feedback = _awaitable(Memory.feedback)
    ask = _awaitable(Memory.ask)
    consolidate = _awaitable(Memory.consolidate)
    nodes = _awaitable(Memory.nodes)
    messages = _awaitable(Memory.messages)
    explain = _awaitable(Memory.explain)
    correct = _awaitable(Memory.correct)
    forget = _awaitable(Memory.forget)
    export = _awaitable(Memory.export)
    restore = _awaitable(Memory.restore)
    rebuild = _awaitable(Memory.rebuild)
    import_chats = _awaitable(Memory.import_chats)
    undo_import = _awaitable(Memory.undo_import)
    pending = _awaitable(Memory.pending)
    users = _awaitable(Memory.users)
    status = _awaitable(Memory.status)
    close = _awaitable(Memory.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
