"""One user's nodes in memory, with the look-ups that the life cycle needs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar, overload

from msgspec.structs import replace

from rootwise.nodes import THE_USER, AnyNode, Claim, Inference, Leaf, Pattern, RootMemory
from rootwise.records import Area, Attribute, Level, Source, fingerprint
from rootwise.tree.people import People
from rootwise.vectors import VectorTable, stack

NodeType = TypeVar("NodeType", bound=AnyNode)
# The name of a look-up and a value in it, such as ("attribute", "home").
_Key = tuple[str, str]
_NODE_BYTES = 2_000


def node_id(level: Level, *seed: object) -> str:
    return f"{level[0]}_{fingerprint(*seed)[:12]}"


def veto_keys(level: Level, leaf: Leaf) -> set[str]:
    """Digests that bar a leaf's messages from yielding a forgotten inference again."""
    area = leaf.area if level == "root_memory" else ""
    return {fingerprint(level, area, source.message_id) for source in leaf.sources}


def _keys(node: AnyNode) -> Iterator[_Key]:
    """Where the look-ups list a node."""
    active = node.status == "active"
    for link in node.links:
        yield "links to", link.child
    if node.superseded_by:
        yield "replaced by", node.superseded_by
    if node.unconsolidated:
        yield "unconsolidated", node.level
    yield node.status, node.level
    if isinstance(node, Leaf):
        for source in node.sources:
            yield "quotes", source.message_id
            if node.status == "superseded":
                yield "outdated in", source.message_id
        for source in node.overrides:
            yield "overrides", source.message_id
        for theme in node.themes if active else ():
            yield "leaf theme", theme
        if not node.verbatim:
            yield "leaves", "restated"
        if node.introduces or node.subject != THE_USER:
            yield "leaves", "introducing" if node.introduces else "about others"
        if node.kind == "instruction" and active:
            yield "leaves", "instructions"
        if node.corrected:
            yield "leaves", "corrected"
        if node.attribute != "none":
            yield "attribute", node.attribute
            yield "basic fact", node.area
    elif active and isinstance(node, Inference) and node.themes:
        yield f"{node.level} theme", node.themes[0]


def _size(node: AnyNode) -> int:
    return _NODE_BYTES + (4 * len(node.vector) + 4 * len(node.router_vectors) if isinstance(node, Leaf) else 0)


class Tree:
    """Nodes by id. It notes what changes, for the store. Every look-up lists nodes oldest first."""

    def __init__(self, nodes: Iterable[AnyNode] = ()) -> None:
        self.nodes: dict[str, AnyNode] = {}
        self.vetoes: set[str] = set()
        # Each changed node as it was before, or None if it is new.
        self.changed: dict[str, AnyNode | None] = {}
        self.leaf_ids: list[str] = []
        # Roughly the bytes held.
        self.size = 0
        self._leaf_vectors = VectorTable()
        self._lookups: defaultdict[_Key, set[str]] = defaultdict(set)
        self._next_position = 0
        self._people: dict[str | None, People] = {}
        self.load(nodes)

    def __getitem__(self, id_: str) -> AnyNode:
        return self.nodes[id_]

    def leaf(self, id_: str) -> Leaf:
        node = self.nodes[id_]
        assert isinstance(node, Leaf)
        return node

    def latest(self, node: NodeType) -> NodeType:
        """The node as it now stands in the tree."""
        found = self.nodes[node.id]
        assert isinstance(found, type(node))
        return found

    @property
    def leaf_vectors(self) -> VectorTable:
        """One row for each of `leaf_ids`."""
        if missing := self.leaf_ids[len(self._leaf_vectors) :]:
            self._leaf_vectors.extend(stack([self.leaf(id_).vector for id_ in missing]))
        return self._leaf_vectors

    def load(self, nodes: Iterable[AnyNode]) -> None:
        """Take in nodes that are already stored."""
        for node in nodes:
            if old := self.nodes.get(node.id):
                self._unlist(old)
            else:
                self.size += _size(node)
                self._next_position = max(self._next_position, node.position + 1)
                if isinstance(node, Leaf):
                    self.leaf_ids.append(node.id)
            self.nodes[node.id] = node
            if isinstance(node, Leaf) and node.introduces:
                self._people.clear()
            for key in _keys(node):
                self._lookups[key].add(node.id)

    def put(self, node: NodeType, **changes: Any) -> NodeType:
        """Add or replace a node, with changes to its fields, and return it."""
        old = self.nodes.get(node.id)
        node = replace(node, **changes, position=old.position if old else self._next_position)
        if node != old:
            self.load([node])
            self.changed.setdefault(node.id, old)
        return node

    def remove(self, ids: Iterable[str]) -> None:
        leaves = set()
        for id_ in ids:
            node = self.nodes.pop(id_)
            self._unlist(node)
            self.size -= _size(node)
            self.changed.setdefault(id_, node)
            if isinstance(node, Leaf):
                leaves.add(id_)
        if leaves:
            self._people.clear()
            self._leaf_vectors.delete([row for row, id_ in enumerate(self.leaf_ids) if id_ in leaves])
            self.leaf_ids = [id_ for id_ in self.leaf_ids if id_ not in leaves]

    def made(self) -> list[str]:
        """The ids of the new nodes among the changes."""
        return [id_ for id_, old in self.changed.items() if old is None]

    def newly_superseded(self) -> list[str]:
        held = [id_ for id_, old in self.changed.items() if old is None or old.active]
        return [id_ for id_ in held if self[id_].status == "superseded"]

    def active_again(self) -> list[str]:
        closed = [id_ for id_, old in self.changed.items() if old and not old.active]
        return [id_ for id_ in closed if id_ in self.nodes and self[id_].active]

    def active(self, kind: type[NodeType]) -> list[NodeType]:
        return self._find("active", kind.level)

    def every(self, kind: type[NodeType]) -> list[NodeType]:
        """The active nodes of a level, then the superseded, then the pruned."""
        return [node for status in ("active", "superseded", "pruned") for node in self._find(status, kind.level)]

    def unconsolidated(self, kind: type[NodeType]) -> list[NodeType]:
        return self._find("unconsolidated", kind.level)

    def with_theme(self, kind: type[NodeType], theme: str, scope: str | None) -> list[NodeType]:
        """A scope's active leaves that may show a theme, or its active inferences that stand for it."""
        return [node for node in self._find(f"{kind.level} theme", theme) if node.scope == scope]

    def with_attribute(self, attribute: Attribute) -> list[Leaf]:
        return self._find("attribute", attribute)

    def basic_facts(self, area: Area) -> list[Leaf]:
        """The leaves of a life area that give the value of any attribute."""
        return self._find("basic fact", area)

    def quoting(self, message_id: str) -> list[Leaf]:
        return self._find("quotes", message_id)

    def outdated_in(self, message_id: str) -> list[Leaf]:
        return self._find("outdated in", message_id)

    def overriding(self, message_id: str) -> list[Leaf]:
        """The corrections that overrule part of a message."""
        return self._find("overrides", message_id)

    def instructions(self) -> list[Leaf]:
        return self._find("leaves", "instructions")

    def about_others(self) -> list[Leaf]:
        """The leaves that are about someone else, or that introduce someone."""
        return [*self._find("leaves", "introducing"), *self._find("leaves", "about others")]

    def people(self, scope: str | None) -> People:
        """Those who were introduced in a scope, or in none."""
        if scope not in self._people:
            introducing = [leaf for leaf in self._find("leaves", "introducing") if leaf.scope in (None, scope)]
            self._people[scope] = People(pair for leaf in introducing for pair in leaf.introduces)
        return self._people[scope]

    def corrected(self) -> list[Leaf]:
        """The leaves that the user has said are wrong."""
        return self._find("leaves", "corrected")

    @property
    def by_a_model(self) -> bool:
        """Whether a language model has worded any of its leaves."""
        return bool(self._lookups.get(("leaves", "restated")))

    def replaced_by(self, id_: str) -> list[AnyNode]:
        return self._find("replaced by", id_)

    def linking_to(self, id_: str) -> list[AnyNode]:
        return self._find("links to", id_)

    def parents(self, id_: str, kind: type[NodeType]) -> list[NodeType]:
        """The active nodes of a level that this one supports."""
        return [
            parent
            for parent in self.linking_to(id_)
            if isinstance(parent, kind)
            and parent.active
            and any(link.child == id_ and link.weight > 0 for link in parent.links)
        ]

    @overload
    def supports(self, node: Pattern | RootMemory) -> list[Leaf]: ...
    @overload
    def supports(self, node: Claim) -> list[Pattern]: ...
    @overload
    def supports(self, node: AnyNode) -> list[Leaf] | list[Pattern]: ...
    def supports(self, node: AnyNode) -> list[Any]:
        """A node's direct supports. While it is active, only those that still hold."""
        children = (self[link.child] for link in node.links if link.weight > 0)
        return [child for child in children if child.active or not node.active]

    def leaves(self, node: AnyNode) -> list[Leaf]:
        """The leaves that a node rests on, or the leaf itself."""
        if isinstance(node, Leaf):
            return [node]
        if isinstance(node, Claim):
            return list({leaf.id: leaf for pattern in self.supports(node) for leaf in self.supports(pattern)}.values())
        return list({leaf.id: leaf for leaf in self.supports(node)}.values())

    def sources(self, node: AnyNode) -> tuple[Source, ...]:
        return tuple(dict.fromkeys(source for leaf in self.leaves(node) for source in leaf.sources))

    def replacements(self, node: AnyNode) -> Iterator[Leaf]:
        """The leaf that replaced a node, then the one that replaced that, and so on."""
        while node.superseded_by:
            node = self.leaf(node.superseded_by)
            yield node

    def current(self, node: AnyNode) -> AnyNode:
        """The end of a node's chain of replacements."""
        return [node, *self.replacements(node)][-1]

    def vetoed(self, level: Level, leaf: Leaf) -> bool:
        return bool(self.vetoes) and veto_keys(level, leaf) <= self.vetoes

    def _unlist(self, node: AnyNode) -> None:
        for key in _keys(node):
            self._lookups[key].discard(node.id)

    def _find(self, lookup: str, value: str) -> list[Any]:
        ids = self._lookups.get((lookup, value))
        return sorted((self.nodes[id_] for id_ in ids), key=lambda node: node.position) if ids else []
