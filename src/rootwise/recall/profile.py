"""Who the person is: the basics, limits and standing instructions first, and then what they are like."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from rootwise.config import Config
from rootwise.recall.compose import node_offer
from rootwise.recall.index import Index
from rootwise.recall.pack import pack
from rootwise.recall.scope import Scope
from rootwise.records import Attribute, TreeNode
from rootwise.results import Context
from rootwise.vectors import from_bytes

# In the order shown, each with the most lines that it gets.
_BASICS: dict[Attribute, int] = {"name": 1, "age": 1, "home": 1, "job": 2, "school": 2, "partner": 1, "household": 3}
_OTHER_LINES = 4
# A profile is in every prompt, so it leaves out what is slight or was read with doubt.
_LEAST_IMPORTANCE = 0.4
# Two lines as alike as this say much the same.
_ALIKE = 0.7


def profile(
    index: Index, scope: Scope, now: datetime, budget: int, count: Callable[[str], int], config: Config
) -> Context:
    tree = index.tree
    nodes = [node for level in ("leaf", "claim", "pattern") for node in tree.active(level)]
    nodes = [node for node in nodes if not node.stale and not node.is_over(now) and scope.allows(index, node)]
    # A claim speaks for its patterns.
    nodes = [node for node in nodes if node.level != "pattern" or not tree.parents(node.id, "claim")]
    shown: list[TreeNode] = []
    for group, most in _groups(nodes):
        room = len(shown) + most
        for node in group:
            if len(shown) < room and not _said_already(node, shown):
                shown.append(node)
    offers = [node_offer(node, len(shown) - place, now, "describes the person") for place, node in enumerate(shown)]
    return pack(index, [replace(offer, size=1) for offer in offers], budget, count, config)


def _groups(nodes: Sequence[TreeNode]) -> Iterator[tuple[list[TreeNode], int]]:
    """The candidates for each part of the profile, best first, and how many of them may be shown."""
    leaves = [node for node in nodes if node.level == "leaf" and node.importance >= _LEAST_IMPORTANCE]
    latest = sorted(leaves, key=lambda leaf: leaf.as_of, reverse=True)
    leaves = sorted(latest, key=lambda leaf: -leaf.importance * leaf.confidence)
    for attribute, most in _BASICS.items():
        yield [leaf for leaf in latest if leaf.attribute == attribute], most
    # Nothing that could make an answer harmful or unwanted is cut for being one of many.
    yield [leaf for leaf in leaves if leaf.decisive and leaf.kind != "instruction"], len(leaves)
    yield [leaf for leaf in leaves if leaf.kind == "instruction"], len(leaves)
    lasting = [leaf for leaf in leaves if leaf.kind in ("state", "role", "boundary") and leaf.attribute not in _BASICS]
    yield lasting, _OTHER_LINES
    for kind in ("preference", "goal"):
        yield [leaf for leaf in leaves if leaf.kind == kind and not leaf.about_other], _OTHER_LINES
    for level in ("claim", "pattern"):
        yield sorted((node for node in nodes if node.level == level), key=lambda node: -node.confidence), _OTHER_LINES


def _said_already(node: TreeNode, shown: Sequence[TreeNode]) -> bool:
    # Two allergies are worded alike, and both must be there.
    if node.decisive or node.kind == "instruction":
        return node in shown
    vector = from_bytes(node.vector)
    return any(other.level == node.level and vector @ from_bytes(other.vector) >= _ALIKE for other in shown)
