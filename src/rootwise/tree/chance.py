"""Whether a pattern has more evidence than chance would give, so that a talkative person does not get every trait."""

import math

from rootwise.nodes import Pattern
from rootwise.tree.cluster import PATTERN_LEAVES
from rootwise.tree.confidence import occasions
from rootwise.tree.graph import Tree

# How often anyone's leaf happens to fit a given theme.
_CHANCE_FIT = 0.005
# It is small because every one of several hundred themes gets its try.
_BY_CHANCE = 0.005


def beats_chance(tree: Tree, node: Pattern) -> bool:
    """Only themes are tried in bulk. A pattern that a reasoner worded from its evidence is not put to this test."""
    leaves = tree.leaves(node)
    if not node.themes or len(leaves) >= PATTERN_LEAVES:
        return True
    expected = _CHANCE_FIT * len(tree.leaf_ids)
    fewer = sum(math.exp(-expected) * expected**count / math.factorial(count) for count in range(occasions(leaves)))
    return 1 - fewer <= _BY_CHANCE
