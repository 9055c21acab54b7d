"""Leaf against pattern: the schema gate, the match, and attachment as support or conflict."""

from collections.abc import Mapping, Sequence

from rootwise.nodes import Leaf, Link, Pattern
from rootwise.reasoning.protocol import Verdict
from rootwise.tree.confidence import reweigh
from rootwise.tree.graph import Tree
from rootwise.vectors import best, from_bytes, stack

# The share of similarity in a match. The rest is the validator's verdict.
_SIMILARITY_WEIGHT = 0.3
_LEAST_MATCH = 0.35
_MOST_CANDIDATES = 5


def passes_gate(leaf: Leaf, pattern: Pattern) -> bool:
    """A themed pattern admits its theme and the opposite. Others admit their life area, or any if they span areas."""
    if pattern.themes:
        return not set(leaf.themes).isdisjoint(pattern.themes)
    return pattern.area in (leaf.area, "personal")


def candidate_patterns(leaf: Leaf, patterns: Sequence[Pattern]) -> tuple[Pattern, ...]:
    gated = [pattern for pattern in patterns if pattern.scope == leaf.scope and passes_gate(leaf, pattern)]
    if len(gated) <= _MOST_CANDIDATES:
        return tuple(gated)
    similarities = stack([pattern.vector for pattern in gated]) @ from_bytes(leaf.vector)
    return tuple(gated[row] for row in best(similarities, _MOST_CANDIDATES))


def match(similarity: float, verdict: float) -> float:
    """How strongly a leaf bears on a pattern, signed by the verdict. Similarity alone never decides."""
    if verdict == 0:
        return 0.0
    strength = _SIMILARITY_WEIGHT * max(similarity, 0.0) + (1 - _SIMILARITY_WEIGHT) * abs(verdict)
    return strength if verdict > 0 else -strength


def attach(tree: Tree, leaf: Leaf, candidates: Sequence[Pattern], verdicts: Mapping[str, Verdict]) -> None:
    """Link the leaf to each pattern that it matches. With no support link, it waits as an orphan."""
    if not leaf.active or tree.vetoed("pattern", leaf):
        return
    for pattern in map(tree.latest, candidates):
        if not pattern.active or (verdict := verdicts.get(pattern.id)) is None:
            continue
        weight = match(float(from_bytes(leaf.vector) @ from_bytes(pattern.vector)), verdict.score)
        if abs(weight) >= _LEAST_MATCH:
            link = Link(leaf.id, round(weight, 3), verdict.reason)
            reweigh(tree, tree.put(pattern, links=(*pattern.links, link), unconsolidated=True))
