"""Groups the leaves that may show a pattern, by schema, time and meaning."""

from collections.abc import Iterator, Sequence

from rootwise.nodes import Leaf, Pattern
from rootwise.reasoning.protocol import PATTERN_OCCASIONS, Cluster
from rootwise.tree.chance import PATTERN_LEAVES, too_many_for_chance
from rootwise.tree.confidence import occasions
from rootwise.tree.graph import Tree
from rootwise.vectors import best, from_bytes

_LEAST_SIMILARITY = 0.55
_WINDOW_DAYS = 730
_MIXED_LEAVES = 80


def clusters(tree: Tree) -> list[Cluster]:
    """Only what changed since the last pass starts a cluster, so the work does not grow with the history."""
    changed = [leaf for leaf in tree.unconsolidated(Leaf) if _usable(tree, leaf)]
    found = list(_by_theme(tree, changed))
    covered = {cluster.pattern.id for cluster in found if cluster.pattern}
    found += [
        Cluster(tuple(tree.supports(pattern)), next(iter(pattern.themes), None), pattern)
        for pattern in tree.unconsolidated(Pattern)
        if pattern.active and pattern.id not in covered
    ]
    for scope in dict.fromkeys(leaf.scope for leaf in changed):
        found += _by_meaning(tree, [leaf for leaf in changed if _is_orphan(tree, leaf, scope)], scope)
    return found


def _usable(tree: Tree, leaf: Leaf) -> bool:
    return leaf.active and not tree.vetoed("pattern", leaf)


def _is_orphan(tree: Tree, leaf: Leaf, scope: str | None) -> bool:
    return leaf.scope == scope and _usable(tree, leaf) and not tree.parents(leaf.id, Pattern)


def _recent(leaves: Sequence[Leaf]) -> tuple[Leaf, ...]:
    latest = sorted(leaves, key=lambda leaf: leaf.as_of)[-PATTERN_LEAVES:]
    return tuple(leaf for leaf in latest if (latest[-1].as_of - leaf.as_of).days <= _WINDOW_DAYS)


def _by_theme(tree: Tree, changed: Sequence[Leaf]) -> Iterator[Cluster]:
    for theme, scope in dict.fromkeys((theme, leaf.scope) for leaf in changed for theme in leaf.themes):
        if patterns := tree.with_theme(Pattern, theme, scope):
            joining = [leaf for leaf in changed if theme in leaf.themes and leaf.scope == scope]
            members = {leaf.id: leaf for leaf in (*tree.supports(patterns[0]), *joining)}
            yield Cluster(tuple(members.values()), theme, patterns[0])
        else:
            alike = _recent([leaf for leaf in tree.with_theme(Leaf, theme, scope) if _usable(tree, leaf)])
            if occasions(alike) >= PATTERN_OCCASIONS:
                yield Cluster(alike, theme, may_be_chance=not too_many_for_chance(tree, alike))


def _by_meaning(tree: Tree, seeds: Sequence[Leaf], scope: str | None) -> Iterator[Cluster]:
    taken: set[str] = set()
    for seed in seeds:
        if seed.id in taken:
            continue
        similarities = tree.leaf_vectors.similarities(from_bytes(seed.vector))
        rows = best(similarities, PATTERN_LEAVES)
        near = [tree.leaf(tree.leaf_ids[row]) for row in rows if similarities[row] >= _LEAST_SIMILARITY]
        alike = _recent([leaf for leaf in near if leaf.id not in taken and _is_orphan(tree, leaf, scope)])
        if occasions(alike) >= PATTERN_OCCASIONS:
            taken.update(leaf.id for leaf in alike)
            yield Cluster(alike)
    # Episodes of one trait can share nothing on the surface, so a reasoner also sees the rest side by side.
    if rest := [seed for seed in seeds if seed.id not in taken]:
        older = [leaf for leaf in map(tree.leaf, tree.leaf_ids[-_MIXED_LEAVES:]) if not leaf.unconsolidated]
        pool = [leaf for leaf in older if leaf.id not in taken and _is_orphan(tree, leaf, scope)]
        pool += rest
        for end in range(len(pool), len(pool) - len(rest), -_MIXED_LEAVES):
            if occasions(part := pool[max(0, end - _MIXED_LEAVES) : end]) >= PATTERN_OCCASIONS:
                yield Cluster(tuple(part), mixed=True)
