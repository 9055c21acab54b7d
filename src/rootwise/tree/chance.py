"""Whether chance or another pattern explains a pattern's evidence, so that nobody collects every trait."""

import math
from collections import Counter
from collections.abc import Sequence

from rootwise.nodes import Leaf, Pattern
from rootwise.tree.confidence import occasions
from rootwise.tree.graph import Tree

# The most leaves in a cluster, and the most that support a pattern or conflict with it.
PATTERN_LEAVES = 24
# How often anyone's leaf happens to fit a given theme.
_CHANCE_FIT = 0.005
# It is small because every one of several hundred themes gets its try.
_BY_CHANCE = 0.005


def beats_chance(tree: Tree, node: Pattern) -> bool:
    """Only themes are tried in bulk. A pattern that a reasoner worded from its evidence is not put to this test."""
    return not node.themes or too_many_for_chance(tree, tree.leaves(node))


def too_many_for_chance(tree: Tree, leaves: Sequence[Leaf]) -> bool:
    if len(leaves) >= PATTERN_LEAVES:
        return True
    expected = _CHANCE_FIT * len(tree.leaf_ids)
    fewer = sum(math.exp(-expected) * expected**count / math.factorial(count) for count in range(occasions(leaves)))
    return 1 - fewer <= _BY_CHANCE


def explained_by_another(tree: Tree, pattern: Pattern) -> bool:
    """Whether most of its evidence supports a stronger pattern of its own sort, such as another trait."""
    leaves = tree.supports(pattern)
    shared = Counter(other.id for leaf in leaves for other in tree.parents(leaf.id, Pattern))
    return any(
        shared[other.id] > len(leaves) / 2
        and _sort(other) == _sort(pattern) != ""
        and (len(tree.supports(other)), other.confidence) > (len(leaves), pattern.confidence)
        for other in tree.active(Pattern)
        if other.id != pattern.id
    )


def _sort(pattern: Pattern) -> str:
    return pattern.themes[0].partition(":")[0] if pattern.themes else ""
