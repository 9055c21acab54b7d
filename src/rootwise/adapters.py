"""Other memory systems, as `Memory.attach` sees them. Neither library is imported here."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any, Protocol

from rootwise.errors import InputError
from rootwise.text.dates import Time

__all__ = ["ForeignMemory", "LangGraphSource", "Mem0Source", "MemorySource"]

_PAGE = 1000


@dataclass(frozen=True)
class ForeignMemory:
    """One memory in another system, under that system's id. `at` is when it was last known to hold."""

    id: str
    text: str
    at: Time | None = None


class MemorySource(Protocol):
    @property
    def name(self) -> str:
        """Tells this system's memories from those of others for the same user."""

    def memories(self, user_id: str) -> Iterable[ForeignMemory]:
        """All of them. One that is left out counts as deleted.

        A source may also have `was_deleted(id, user_id)`, which then has the last word.
        """

    def search(self, query: str, user_id: str, limit: int) -> Iterable[ForeignMemory]:
        """The system's own results, best first."""


@dataclass(frozen=True)
class Mem0Source:
    """A `mem0.Memory`, version 2."""

    mem0: Any
    name: str = "mem0"

    def memories(self, user_id: str) -> list[ForeignMemory]:
        # get_all has a limit but no offset, so the limit grows until the list falls short of it.
        limit = _PAGE
        while len((reply := self.mem0.get_all(filters={"user_id": user_id}, top_k=limit))["results"]) >= limit:
            limit *= 10
        if reply.get("next"):
            raise InputError("This Mem0 client lists memories in pages. Write a MemorySource that walks them.")
        # What the assistant said is no evidence about the user.
        said = (row for row in reply["results"] if "assistant" not in (row.get("role"), row.get("attributed_to")))
        return [_from_mem0(row) for row in said]

    def was_deleted(self, id: str, user_id: str) -> bool:
        """By Mem0's own history, which does not depend on its vector store."""
        return any(change["event"] == "DELETE" for change in self.mem0.history(id))

    def search(self, query: str, user_id: str, limit: int) -> list[ForeignMemory]:
        reply = self.mem0.search(query, filters={"user_id": user_id}, top_k=limit)
        return [_from_mem0(row) for row in reply["results"]]


def _from_mem0(row: Mapping[str, Any]) -> ForeignMemory:
    return ForeignMemory(row["id"], row["memory"], row.get("updated_at") or row.get("created_at"))


@dataclass(frozen=True)
class LangGraphSource:
    """A LangGraph `BaseStore`. An id is an item's key, after any labels of its namespace below `namespace`."""

    store: Any
    namespace: tuple[str, ...] = ("memories", "{user_id}")
    field: str = "text"
    name: str = "langgraph"

    def __post_init__(self) -> None:
        if isinstance(self.namespace, str) or not any("{user_id}" in label for label in self.namespace):
            raise InputError("namespace must be a tuple of labels, one of which holds {user_id}.")

    def memories(self, user_id: str) -> Iterator[ForeignMemory]:
        for offset in count(0, _PAGE):
            if not (items := self.store.search(self._prefix(user_id), limit=_PAGE, offset=offset)):
                return
            yield from self._read(items, user_id)

    def search(self, query: str, user_id: str, limit: int) -> Iterator[ForeignMemory]:
        return self._read(self.store.search(self._prefix(user_id), query=query, limit=limit), user_id)

    def was_deleted(self, id: str, user_id: str) -> bool:
        # Any slash in the id may lie between two labels, or be part of the key.
        parts = id.split("/")
        places = ((parts[:count], "/".join(parts[count:])) for count in range(len(parts)))
        return all(self.store.get((*self._prefix(user_id), *labels), key) is None for labels, key in places)

    def _prefix(self, user_id: str) -> tuple[str, ...]:
        return tuple(label.replace("{user_id}", user_id) for label in self.namespace)

    def _read(self, items: Iterable[Any], user_id: str) -> Iterator[ForeignMemory]:
        prefix = self._prefix(user_id)
        # Stores that match a prefix as text would also return "anabel" for "ana".
        for item in (item for item in items if tuple(item.namespace[: len(prefix)]) == prefix):
            if self.field not in item.value:
                raise InputError(f"The item {item.key!r} has no {self.field!r}. Set field= to one of {[*item.value]}.")
            value = item.value[self.field]
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield ForeignMemory("/".join([*item.namespace[len(prefix) :], item.key]), text, item.updated_at)
