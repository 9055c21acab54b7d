"""Leaf against pattern: the schema gate, the match, and attachment as support or conflict."""

from collections.abc import Mapping, Sequence

from rootwise.config import Config
from rootwise.reasoning.protocol import Verdict
from rootwise.records import Link, TreeNode
from rootwise.tree.confidence import reweigh
from rootwise.tree.graph import Tree
from rootwise.vectors import best, from_bytes, stack


def passes_gate(leaf: TreeNode, pattern: TreeNode) -> bool:
    """A themed pattern admits its theme and the opposite. Others admit their life area, or any if they span areas."""
    if pattern.themes:
        return not set(leaf.themes).isdisjoint(pattern.themes)
    return pattern.area in (leaf.area, "personal")


def candidate_patterns(leaf: TreeNode, patterns: Sequence[TreeNode], config: Config) -> tuple[TreeNode, ...]:
    gated = [pattern for pattern in patterns if passes_gate(leaf, pattern)]
    if len(gated) <= config.candidate_patterns:
        return tuple(gated)
    similarities = stack([pattern.vector for pattern in gated]) @ from_bytes(leaf.vector)
    return tuple(gated[row] for row in best(similarities, config.candidate_patterns))


def match(similarity: float, verdict: float, config: Config) -> float:
    """How strongly a leaf bears on a pattern, signed by the verdict. Similarity alone never decides."""
    strength = config.similarity_weight * max(similarity, 0.0) + (1 - config.similarity_weight) * abs(verdict)
    return 0.0 if verdict == 0 else strength if verdict > 0 else -strength


def attach(tree: Tree, leaf: TreeNode, verdicts: Mapping[str, Verdict], config: Config) -> None:
    """Link the leaf to each pattern that it matches. With no support link, it waits as an orphan."""
    if not leaf.active or tree.vetoed("pattern", leaf):
        return
    for id_, verdict in verdicts.items():
        pattern = tree[id_]
        weight = match(float(from_bytes(leaf.vector) @ from_bytes(pattern.vector)), verdict.score, config)
        if pattern.active and abs(weight) >= config.attach_threshold:
            tree.put(pattern, links=(*pattern.links, Link(leaf.id, round(weight, 3), verdict.reason)), fresh=True)
            reweigh(tree, id_, config)
