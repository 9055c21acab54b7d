"""Removes nodes together with all text derived from them."""

from collections.abc import Iterable

from rootwise.config import Config
from rootwise.records import TreeNode
from rootwise.tree.confidence import reweigh
from rootwise.tree.graph import Tree, veto_keys


def withdraw(tree: Tree, ids: Iterable[str], config: Config) -> list[TreeNode]:
    """Remove the nodes and each inference above them. What supported those is left to be consolidated again."""
    doomed: dict[str, TreeNode] = {}
    roots = [node for node in tree.nodes.values() if node.level == "root_memory"]
    waiting = list(ids)
    while waiting:
        if (id_ := waiting.pop()) not in doomed:
            doomed[id_] = tree[id_]
            waiting += [parent.id for parent in tree.find("child", id_) if parent.level != "leaf"]
            # A root memory also tells of the past facts that its evidence replaced.
            waiting += [root.id for root in roots if any(id_ in rule.cites for rule in root.rules)]
    for id_ in doomed:
        tree.remove(id_)
    disputed = set()
    for node in doomed.values():
        for link in node.links:
            if link.child not in doomed:
                tree.update(link.child, fresh=True)
        for leaf in tree.find("child", node.id):
            tree.put(leaf, links=tuple(link for link in leaf.links if link.child not in doomed))
            disputed.add(leaf.id)
        for replaced in tree.find("successor", node.id):
            _pass_on(tree, replaced, node, doomed)
    for id_ in disputed:
        reweigh(tree, id_, config)
    return list(doomed.values())


def _pass_on(tree: Tree, replaced: TreeNode, removed: TreeNode, doomed: dict[str, TreeNode]) -> None:
    """What a removed leaf replaced gives way to that leaf's own successor, or else holds again."""
    while removed.superseded_by in doomed:
        removed = doomed[removed.superseded_by or ""]
    if removed.superseded_by:
        tree.put(replaced, superseded_by=removed.superseded_by, valid_to=removed.valid_to)
    elif replaced.level == "leaf":
        tree.put(replaced, status="active", superseded_by=None, valid_to=None, fresh=True)
    else:
        tree.put(replaced, superseded_by=None)


def veto(tree: Tree, inference: TreeNode) -> None:
    """Bar the evidence of an inference from yielding it again."""
    for leaf in tree.leaves(inference):
        tree.vetoes |= veto_keys(inference.level, leaf.area, leaf)
