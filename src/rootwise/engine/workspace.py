"""The store with its per-user caches, kept in step by each user's head row."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakValueDictionary

from rootwise.config import Config
from rootwise.engine.encoding import Encoder
from rootwise.models.bundle import Bundle
from rootwise.reasoning.protocol import Reasoner
from rootwise.recall.index import Index
from rootwise.store.database import Database
from rootwise.store.queries import Head, UserRows
from rootwise.tree.graph import Tree

_EMPTY_SLOT = 30_000


@dataclass
class Slot:
    """One user's caches. The deriver has a tree of its own, so that a slow model never holds up a recall."""

    deriving: threading.Lock = field(default_factory=threading.Lock)
    working: tuple[Head, Tree] | None = None
    setback: int = 0
    reading: threading.Lock = field(default_factory=threading.Lock)
    indexed: tuple[Head, Index] | None = None

    def size(self) -> int:
        """Roughly the bytes that it holds."""
        return _EMPTY_SLOT + sum(cache[1].size for cache in (self.working, self.indexed) if cache)


class Workspace:
    def __init__(
        self, database: Database, encoder: Encoder, reasoner: Reasoner, bundle: Bundle, config: Config
    ) -> None:
        self.bundle = bundle
        self.database, self.encoder, self.reasoner, self.config = database, encoder, reasoner, config
        self._lock = threading.Lock()
        self._recent: OrderedDict[str, tuple[Slot, int]] = OrderedDict()
        self._bytes = 0
        # A slot that is evicted while in use must still be the user's only one.
        self._slots: WeakValueDictionary[str, Slot] = WeakValueDictionary()

    def close(self) -> None:
        self.database.close()
        self.reasoner.close()
        self._recent.clear()

    def slot(self, user_id: str) -> Slot:
        """Each call weighs the slot again, and evicts the least recent others while the caches pass their bound."""
        with self._lock:
            slot = self._slots.setdefault(user_id, Slot())
            size, (_, before) = slot.size(), self._recent.pop(user_id, (slot, 0))
            self._recent[user_id] = slot, size
            self._bytes += size - before
            while self._bytes > self.config.cache_bytes and len(self._recent) > 1:
                self._bytes -= self._recent.popitem(last=False)[1][1]
            return slot

    def head(self, rows: UserRows) -> Head | None:
        head = rows.head()
        self.encoder.require(head.encoder if head else None)
        return head

    @contextmanager
    def index(self, user_id: str) -> Iterator[Index]:
        """The user's index, locked, and up to date with every process's writes."""
        slot = self.slot(user_id)
        with slot.reading:
            yield self._catch_up(slot, user_id)
        self.slot(user_id)

    def warm(self, user_id: str) -> None:
        """Update an index that is in use, so that the next recall need not."""
        slot = self.slot(user_id)
        with slot.reading:
            if slot.indexed:
                self._catch_up(slot, user_id)
        self.slot(user_id)

    def drop(self, user_id: str) -> None:
        slot = self.slot(user_id)
        with slot.reading:
            slot.indexed = slot.working = None

    def _catch_up(self, slot: Slot, user_id: str) -> Index:
        cached, slot.indexed = slot.indexed, None
        with self.database.read(user_id) as rows:
            if (head := self.head(rows)) is None:
                return Index(self.bundle.maps())
            seen, index = (
                cached if cached and cached[0].epoch == head.epoch else (Head("", ""), Index(self.bundle.maps()))
            )
            if head.last_seq > seen.last_seq:
                index.add_messages(rows.messages_after(seen.last_seq))
            if head.tree_version > seen.tree_version:
                index.add_nodes(rows.nodes_after(seen.tree_version))
        slot.indexed = head, index
        return index


def load_tree(rows: UserRows, head: Head, cached: tuple[Head, Tree] | None = None) -> Tree:
    """The stored tree, read in full or brought up to date from a cached one."""
    seen, tree = cached if cached and cached[0].epoch == head.epoch else (Head("", "", tree_version=-1), Tree())
    if head.tree_version > seen.tree_version:
        tree.load(rows.nodes_after(seen.tree_version))
        tree.vetoes = rows.vetoes()
    return tree


def save_tree(rows: UserRows, head: Head, tree: Tree, **changes: Any) -> Head:
    """Store what changed in the tree. Any work in flight on an older version is void from then on."""
    head = replace(head, tree_version=head.tree_version + bool(tree.changed), **changes)
    rows.delete_nodes([id_ for id_ in tree.changed if id_ not in tree.nodes])
    rows.save_nodes([tree[id_] for id_ in tree.changed if id_ in tree.nodes], head.tree_version)
    rows.save_head(head)
    tree.changed.clear()
    return head
