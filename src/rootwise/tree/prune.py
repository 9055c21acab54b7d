"""Takes stale orphans and weak inferences out of the tree. Messages stay, and so do lasting facts."""

from datetime import datetime, timedelta

from rootwise.config import Config
from rootwise.records import TreeNode
from rootwise.tree.chance import beats_chance
from rootwise.tree.confidence import reweigh
from rootwise.tree.graph import Tree
from rootwise.tree.rivals import close


def prune(tree: Tree, config: Config, now: datetime) -> None:
    for level in ("claim", "pattern"):
        for node in tree.active(level):
            faded = reweigh(tree, node.id, config, now).confidence < config.prune_confidence
            if faded or not beats_chance(tree, node, config):
                close(tree, tree[node.id], max(now, node.as_of), status="pruned")
    ended_before = now - timedelta(config.passing_days)
    said_before = now - timedelta(config.stale_orphan_days)
    for leaf in tree.active("leaf"):
        stale = leaf.is_over(ended_before) or (_is_trivial(leaf, config) and leaf.sources[-1].at < said_before)
        # A leaf that replaced another is what keeps that one in the past.
        if stale and not tree.parents(leaf.id, "pattern") and not tree.count("successor", leaf.id):
            close(tree, leaf, leaf.expected_end or now, status="pruned")


def _is_trivial(leaf: TreeNode, config: Config) -> bool:
    return leaf.kind == "event" and leaf.importance < config.lasting_importance and leaf.attribute == "none"
