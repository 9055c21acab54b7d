"""Each user's index and tree: read through a cache, and kept in step with the store by the user's state row."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from rootwise.counters import count
from rootwise.errors import StoreError
from rootwise.models.bundle import Bundle
from rootwise.nodes import AnyNode
from rootwise.recall.index import Index
from rootwise.records import IndexedMessage
from rootwise.runtime.cache import UserCache, UserCaches
from rootwise.store.database import Database
from rootwise.store.queries import UserRows, UserState, new_epoch
from rootwise.tree.graph import Tree


@dataclass
class Write:
    """One user's write transaction. `before` is None for a user who has no memory yet."""

    rows: UserRows
    before: UserState | None
    state: UserState
    # Set this to have its changes stored.
    tree: Tree | None = None
    appended: list[IndexedMessage] = field(default_factory=list)

    def update(self, **changes: Any) -> None:
        self.state = replace(self.state, **changes)

    def append(self, messages: Sequence[IndexedMessage]) -> None:
        self.rows.insert_messages(messages)
        self.appended += messages

    def start_new_epoch(self) -> None:
        """Say that rows were removed or rewritten, which voids every cache and all work in flight."""
        self.update(epoch=new_epoch())


class Users:
    def __init__(self, database: Database, bundle: Bundle, embedder_name: str, cache_bytes: int) -> None:
        self.database, self.caches = database, UserCaches(cache_bytes)
        self._bundle, self._embedder_name = bundle, embedder_name

    def close(self) -> None:
        self.database.close()
        self.caches.clear()

    def require_embedder(self, stored: str | None) -> None:
        """Refuse to mix this embedder's vectors with another's."""
        if stored is not None and stored != self._embedder_name:
            raise StoreError(
                f"This store's vectors come from {stored}, but the embedder is {self._embedder_name}. "
                "Use that one again, or switch with Memory.reindex(db, embedder=...) or `rootwise reindex`."
            )

    def state(self, rows: UserRows) -> UserState | None:
        state = rows.state()
        self.require_embedder(state.encoder if state else None)
        return state

    def first_state(self) -> UserState:
        return UserState(self._embedder_name, new_epoch(), bundle=self._bundle.version)

    @contextmanager
    def index(self, user_id: str) -> Iterator[Index]:
        """The user's index, locked, and up to date with every process's writes."""
        cache = self.caches.get(user_id)
        with cache.reading:
            yield self._caught_up(cache, user_id)
        self.caches.weigh_again(user_id)

    def take_tree(self, rows: UserRows, state: UserState) -> Tree:
        """The tree at this state, for the caller alone to change. A `Write` that stores it hands it back."""
        cache = self.caches.get(rows.user_id)
        found = cache.take_spare_tree()
        if found is None or not _can_catch_up(found[0], state):
            found = _copy_of_indexed_tree(cache, state)
        version, tree = (found[0].tree_version, found[1]) if found else (-1, Tree())
        if version < state.tree_version:
            tree.load(rows.nodes_after(version))
        tree.vetoes = rows.vetoes()
        return tree

    @contextmanager
    def write(self, user_id: str, *, erasing: bool = False) -> Iterator[Write]:
        """A transaction that stores the state and the tree as it ends. `erasing` scrubs the deleted bytes too."""
        with self.database.erase(user_id) if erasing else self.database.write(user_id) as rows:
            before = self.state(rows)
            first = before or self.first_state()
            write = Write(rows, before, first)
            yield write
            nodes = _store_tree(write, write.tree) if write.tree else []
            if write.state != first:
                rows.save_state(write.state)
        self._update_cache(user_id, write, nodes)

    def drop(self, user_id: str) -> None:
        cache = self.caches.get(user_id)
        with cache.reading:
            cache.index = cache.spare_tree = None

    def _update_cache(self, user_id: str, write: Write, nodes: Sequence[AnyNode]) -> None:
        """Hand what was just stored to the index, so that the next recall need not read it back."""
        cache = self.caches.get(user_id)
        if write.tree:
            cache.spare_tree = write.state, write.tree
        with cache.reading:
            held, cache.index = cache.index, None
            if held and held[0].epoch == write.state.epoch:
                seen, index = held
                if write.before and _contents(seen) == _contents(write.before):
                    index.add_messages(write.appended)
                    index.add_nodes(nodes)
                    seen = write.state
                cache.index = seen, index
        self.caches.weigh_again(user_id)

    def _caught_up(self, cache: UserCache, user_id: str) -> Index:
        if cache.index and (state := self.database.state(user_id)) and _contents(state) == _contents(cache.index[0]):
            count("index_hits")
            return cache.index[1]
        count("index_loads")
        # If reading fails halfway, the index must not be used again.
        held, cache.index = cache.index, None
        with self.database.read(user_id) as rows:
            if (state := self.state(rows)) is None:
                return Index(self._bundle)
            if held is None or held[0].epoch != state.epoch:
                held = UserState("", ""), Index(self._bundle)
            seen, index = held
            if state.last_seq > seen.last_seq:
                index.add_messages(rows.messages_after(seen.last_seq))
            if state.tree_version > seen.tree_version:
                index.add_nodes(rows.nodes_after(seen.tree_version))
        cache.index = state, index
        return index


def _contents(state: UserState) -> tuple[str, int, int]:
    """Two states that agree in these have the same messages and nodes."""
    return state.epoch, state.last_seq, state.tree_version


def _can_catch_up(earlier: UserState, state: UserState) -> bool:
    return earlier.epoch == state.epoch and earlier.tree_version <= state.tree_version


def _copy_of_indexed_tree(cache: UserCache, state: UserState) -> tuple[UserState, Tree] | None:
    # The caller holds a connection, which a reader may be waiting for. So this never waits for the reader.
    if not cache.reading.acquire(blocking=False):
        return None
    try:
        if cache.index and _can_catch_up(cache.index[0], state):
            return cache.index[0], Tree(cache.index[1].tree.nodes.values())
        return None
    finally:
        cache.reading.release()


def _store_tree(write: Write, tree: Tree) -> list[AnyNode]:
    """Returns the nodes that were written, oldest first."""
    if not tree.changed:
        return []
    write.update(tree_version=write.state.tree_version + 1)
    kept = sorted((tree[id_] for id_ in tree.changed if id_ in tree.nodes), key=lambda node: node.position)
    write.rows.delete_nodes(id_ for id_ in tree.changed if id_ not in tree.nodes)
    write.rows.save_nodes(kept, write.state.tree_version)
    tree.changed.clear()
    return kept
