"""One user's nodes in memory, with the look-ups that the life cycle needs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from rootwise.records import Level, Source, TreeNode, fingerprint
from rootwise.vectors import VectorTable, stack

# An index name and a value in it, such as ("theme", "quiet").
Key = tuple[str, str]
_NODE_BYTES = 2_500


def node_id(level: Level, *seed: object) -> str:
    return f"{level[0]}_{fingerprint(*seed)[:12]}"


def veto_keys(level: Level, area: str, leaf: TreeNode) -> set[str]:
    """Digests that bar a leaf's messages from yielding a forgotten inference again."""
    scope = area if level == "root_memory" else ""
    return {fingerprint(level, scope, source.message_id) for source in leaf.sources}


def _keys(node: TreeNode) -> set[Key]:
    keys = {("child", link.child) for link in node.links}
    if node.superseded_by:
        keys.add(("successor", node.superseded_by))
    if node.fresh:
        keys.add(("fresh", node.level))
    if node.active:
        keys.add(("active", node.level))
    if node.level != "leaf":
        return keys | {(f"{node.level} theme", theme) for theme in node.themes[:1] if node.active}
    keys |= {("message", source.message_id) for source in node.sources}
    keys |= {("override", source.message_id) for source in node.overrides}
    keys |= {("outdated", source.message_id) for source in node.sources if node.status == "superseded"}
    keys |= {("theme", theme) for theme in node.themes if node.active}
    if node.attribute != "none":
        keys |= {("attribute", node.attribute), ("basic fact", node.area)}
    return keys


class Tree:
    """Nodes by id. It notes what changes, for the engine to store."""

    def __init__(self) -> None:
        self.nodes: dict[str, TreeNode] = {}
        self.vetoes: set[str] = set()
        # Each changed node as it was before, or None if it is new.
        self.changed: dict[str, TreeNode | None] = {}
        self.leaf_ids: list[str] = []
        self._leaf_vectors = VectorTable()
        self._index: defaultdict[Key, set[str]] = defaultdict(set)
        self._next_position = 0
        # Roughly the bytes held.
        self.size = 0

    def __getitem__(self, id_: str) -> TreeNode:
        return self.nodes[id_]

    @property
    def leaf_vectors(self) -> VectorTable:
        """One row for each of `leaf_ids`."""
        if missing := self.leaf_ids[len(self._leaf_vectors) :]:
            self._leaf_vectors.extend(stack([self[id_].vector for id_ in missing]))
        return self._leaf_vectors

    def load(self, nodes: Iterable[TreeNode]) -> None:
        """Take in nodes that are already stored."""
        for node in nodes:
            old = self.nodes.get(node.id)
            before, after = _keys(old) if old else set(), _keys(node)
            for key in before - after:
                self._index[key].discard(node.id)
            for key in after - before:
                self._index[key].add(node.id)
            if old is None and node.level == "leaf":
                self.leaf_ids.append(node.id)
            self.size += 0 if old else _NODE_BYTES + 4 * len(node.vector) + 4 * len(node.cues)
            self.nodes[node.id] = node
            self._next_position = max(self._next_position, node.position + 1)

    def put(self, node: TreeNode, **changes: Any) -> TreeNode:
        old = self.nodes.get(node.id)
        node = replace(node, **changes, position=old.position if old else self._next_position)
        if node != old:
            self.load([node])
            self.changed.setdefault(node.id, old)
        return node

    def update(self, id_: str, **changes: Any) -> TreeNode:
        return self.put(self[id_], **changes)

    def remove(self, id_: str) -> None:
        """Drop a node. The tree cannot be searched afterwards, only stored."""
        node = self.nodes.pop(id_)
        for key in _keys(node):
            self._index[key].discard(id_)
        self.changed.setdefault(id_, node)

    def news(self) -> tuple[list[str], list[str]]:
        """Among the changes, the ids of the nodes that were made and of those that were superseded."""
        made = [id_ for id_, old in self.changed.items() if old is None]
        held = [id_ for id_, old in self.changed.items() if old is None or old.active]
        return made, [id_ for id_ in held if self[id_].status == "superseded"]

    def find(self, index: str, value: str) -> list[TreeNode]:
        """The nodes under a key, oldest first."""
        ids = self._index.get((index, value))
        return sorted((self.nodes[id_] for id_ in ids), key=lambda node: node.position) if ids else []

    def count(self, index: str, value: str) -> int:
        return len(self._index.get((index, value), ()))

    def active(self, level: Level) -> list[TreeNode]:
        return self.find("active", level)

    def parents(self, id_: str, level: Level) -> list[TreeNode]:
        """The active nodes of a level that this one supports."""
        return [
            parent
            for parent in self.find("child", id_)
            if parent.level == level
            and parent.active
            and any(link.child == id_ and link.weight > 0 for link in parent.links)
        ]

    def supports(self, node: TreeNode) -> list[TreeNode]:
        """A node's direct supports. While it is active, only those that still hold."""
        children = (self[link.child] for link in node.links if link.weight > 0)
        return [child for child in children if child.active or not node.active]

    def leaves(self, node: TreeNode) -> list[TreeNode]:
        """The leaves that a node rests on, or the leaf itself."""
        return list({leaf.id: leaf for leaf in self._descend(node)}.values())

    def sources(self, node: TreeNode) -> tuple[Source, ...]:
        return tuple(dict.fromkeys(source for leaf in self.leaves(node) for source in leaf.sources))

    def current(self, node: TreeNode) -> TreeNode:
        """The end of a node's chain of replacements."""
        while node.superseded_by:
            node = self[node.superseded_by]
        return node

    def vetoed(self, level: Level, leaf: TreeNode) -> bool:
        return bool(self.vetoes) and veto_keys(level, leaf.area, leaf) <= self.vetoes

    def _descend(self, node: TreeNode) -> Iterator[TreeNode]:
        if node.level == "leaf":
            yield node
        else:
            for child in self.supports(node):
                yield from self._descend(child)
