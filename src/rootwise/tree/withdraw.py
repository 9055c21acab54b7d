"""Removes nodes together with all text derived from them."""

from collections.abc import Iterable

from rootwise.nodes import AnyNode, Leaf, RootMemory
from rootwise.tree.confidence import reweigh
from rootwise.tree.graph import Tree, veto_keys
from rootwise.tree.rivals import correction_keys


def withdraw(tree: Tree, ids: Iterable[str]) -> list[AnyNode]:
    """Remove the nodes and each inference above them. What supported those is left to be consolidated again."""
    removed: dict[str, AnyNode] = {}
    roots, waiting = tree.every(RootMemory), list(ids)
    while waiting:
        if (id_ := waiting.pop()) not in removed:
            removed[id_] = tree[id_]
            waiting += [parent.id for parent in tree.linking_to(id_) if not isinstance(parent, Leaf)]
            # A root memory also tells of the past facts that its evidence replaced.
            waiting += [root.id for root in roots if any(id_ in rule.cites for rule in root.rules)]
    tree.remove(removed)
    disputed = []
    for node in removed.values():
        for link in node.links:
            if link.child not in removed:
                tree.put(tree[link.child], unconsolidated=True)
        for leaf in tree.linking_to(node.id):
            disputed.append(tree.put(leaf, links=tuple(link for link in leaf.links if link.child not in removed)))
        for replaced in tree.replaced_by(node.id):
            _reopen(tree, replaced, node, removed)
    for leaf in disputed:
        reweigh(tree, leaf)
    return list(removed.values())


def _reopen(tree: Tree, replaced: AnyNode, replacement: AnyNode, removed: dict[str, AnyNode]) -> None:
    """What a removed leaf replaced gives way to that leaf's own successor, or else holds again, unless it was wrong."""
    while replacement.superseded_by in removed:
        replacement = removed[replacement.superseded_by]
    if replacement.superseded_by:
        tree.put(replaced, superseded_by=replacement.superseded_by, valid_to=replacement.valid_to)
    elif isinstance(replaced, Leaf) and _was_corrected(replaced, replacement):
        tree.put(replaced, superseded_by=None, corrected=True)
        tree.vetoes |= correction_keys(replaced)
    elif isinstance(replaced, Leaf):
        tree.put(replaced, status="active", superseded_by=None, valid_to=None, unconsolidated=True)
    else:
        tree.put(replaced, superseded_by=None)


def _was_corrected(leaf: Leaf, replacement: AnyNode) -> bool:
    # Leaves of format 0001 have no mark of their own.
    return leaf.corrected or (isinstance(replacement, Leaf) and leaf.sources[0] in replacement.overrides)


def veto(tree: Tree, inference: AnyNode) -> None:
    """Bar the evidence of an inference from yielding it again."""
    for leaf in tree.leaves(inference):
        tree.vetoes |= veto_keys(inference.level, leaf)
