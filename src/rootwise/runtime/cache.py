"""Holds the most recently used users in memory, within a bound."""

import threading
from collections import OrderedDict
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from rootwise.recall.index import Index
from rootwise.store.queries import UserState
from rootwise.tree.graph import Tree

_EMPTY_BYTES = 30_000


@dataclass
class UserCache:
    """One user's index and tree, each with the state that it reflects.

    Writers change a tree of their own, so that a slow model never holds up a recall. The two share their nodes.
    """

    reading: threading.Lock = field(default_factory=threading.Lock)
    index: tuple[UserState, Index] | None = None
    deriving: threading.Lock = field(default_factory=threading.Lock)
    spare_tree: tuple[UserState, Tree] | None = None
    # After a consolidation fails, the next try waits for this many more new leaves than usual.
    consolidation_delay: int = 0
    _handover: threading.Lock = field(default_factory=threading.Lock)

    def take_spare_tree(self) -> tuple[UserState, Tree] | None:
        """No two writers ever hold the same tree."""
        with self._handover:
            taken, self.spare_tree = self.spare_tree, None
        return taken

    def size(self) -> int:
        """Roughly the bytes that it holds."""
        held = [self.index, self.spare_tree]
        return _EMPTY_BYTES + sum(part[1].size for part in held if part)


class UserCaches:
    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._lock = threading.Lock()
        self._recent: OrderedDict[str, tuple[UserCache, int]] = OrderedDict()
        self.bytes = 0
        # A cache that is evicted while in use must still be the user's only one.
        self._live: WeakValueDictionary[str, UserCache] = WeakValueDictionary()

    def get(self, user_id: str) -> UserCache:
        """Each call weighs the user's cache again, and evicts the least recent others while the bound is passed."""
        with self._lock:
            cache = self._live.get(user_id) or self._live.setdefault(user_id, UserCache())
            size, (_, before) = cache.size(), self._recent.pop(user_id, (cache, 0))
            self._recent[user_id] = cache, size
            self.bytes += size - before
            while self.bytes > self._most_bytes and len(self._recent) > 1:
                _, (_, evicted) = self._recent.popitem(last=False)
                self.bytes -= evicted
            return cache

    def weigh_again(self, user_id: str) -> None:
        """After a user's cache has grown."""
        self.get(user_id)

    def clear(self) -> None:
        with self._lock:
            self._recent.clear()
            self.bytes = 0
