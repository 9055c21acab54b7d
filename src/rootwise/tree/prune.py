"""Takes stale orphans and weak inferences out of the tree. Messages stay, and so do lasting facts."""

from datetime import datetime, timedelta

from rootwise.nodes import Claim, Leaf, Pattern
from rootwise.tree.chance import beats_chance
from rootwise.tree.confidence import reweigh
from rootwise.tree.graph import Tree
from rootwise.tree.leaves import PASSING_TIME
from rootwise.tree.rivals import close

LEAST_CONFIDENCE = 0.55
_MINOR_IMPORTANCE = 0.3
_ORPHAN_LIFETIME = timedelta(365)


def prune(tree: Tree, now: datetime) -> None:
    for claim in tree.active(Claim):
        _prune_if_weak(tree, claim, now)
    for pattern in tree.active(Pattern):
        _prune_if_weak(tree, pattern, now)
    for leaf in tree.active(Leaf):
        long_over = leaf.is_over(now - PASSING_TIME)
        if not long_over and not (_is_trivial(leaf) and leaf.sources[-1].at < now - _ORPHAN_LIFETIME):
            continue
        # A leaf that replaced another is what keeps that one in the past.
        if not tree.parents(leaf.id, Pattern) and not tree.replaced_by(leaf.id):
            close(tree, leaf, leaf.expected_end or now, status="pruned")


def _prune_if_weak(tree: Tree, node: Pattern | Claim, now: datetime) -> None:
    node = reweigh(tree, node, now)
    if node.confidence < LEAST_CONFIDENCE or (isinstance(node, Pattern) and not beats_chance(tree, node)):
        close(tree, node, max(now, node.as_of), status="pruned")


def _is_trivial(leaf: Leaf) -> bool:
    return leaf.kind == "event" and leaf.importance < _MINOR_IMPORTANCE and leaf.attribute == "none"
