"""Groups the leaves that may show a pattern, by schema, time and meaning."""

from collections.abc import Iterator, Sequence

from rootwise.config import Config
from rootwise.reasoning.protocol import Cluster
from rootwise.records import TreeNode
from rootwise.tree.confidence import occasions
from rootwise.tree.graph import Tree
from rootwise.vectors import best, from_bytes

_LOOSE_LEAVES = 80


def clusters(tree: Tree, config: Config) -> list[Cluster]:
    """Only what changed since the last pass starts a cluster, so the work does not grow with the history."""
    fresh = [leaf for leaf in tree.find("fresh", "leaf") if _usable(tree, leaf)]
    found = list(_by_theme(tree, fresh, config))
    covered = {cluster.pattern.id for cluster in found if cluster.pattern}
    found += [
        Cluster(tuple(tree.supports(pattern)), next(iter(pattern.themes), None), pattern)
        for pattern in tree.find("fresh", "pattern")
        if pattern.active and pattern.id not in covered
    ]
    return found + list(_by_meaning(tree, [leaf for leaf in fresh if _loose(tree, leaf)], config))


def _usable(tree: Tree, leaf: TreeNode) -> bool:
    return leaf.active and not tree.vetoed("pattern", leaf)


def _loose(tree: Tree, leaf: TreeNode) -> bool:
    return _usable(tree, leaf) and not tree.parents(leaf.id, "pattern")


def _recent(leaves: Sequence[TreeNode], config: Config) -> tuple[TreeNode, ...]:
    latest = sorted(leaves, key=lambda leaf: leaf.as_of)[-config.pattern_leaves :]
    return tuple(leaf for leaf in latest if (latest[-1].as_of - leaf.as_of).days <= config.cluster_window_days)


def _by_theme(tree: Tree, fresh: Sequence[TreeNode], config: Config) -> Iterator[Cluster]:
    for theme in dict.fromkeys(theme for leaf in fresh for theme in leaf.themes):
        if patterns := tree.find("pattern theme", theme):
            joining = [leaf for leaf in fresh if theme in leaf.themes]
            members = {leaf.id: leaf for leaf in (*tree.supports(patterns[0]), *joining)}
            yield Cluster(tuple(members.values()), theme, patterns[0])
        else:
            mates = _recent([leaf for leaf in tree.find("theme", theme) if _usable(tree, leaf)], config)
            if occasions(mates) >= config.pattern_occasions:
                yield Cluster(mates, theme)


def _by_meaning(tree: Tree, seeds: Sequence[TreeNode], config: Config) -> Iterator[Cluster]:
    taken: set[str] = set()
    for seed in seeds:
        if seed.id in taken:
            continue
        similarities = tree.leaf_vectors.similarities(from_bytes(seed.vector))
        rows = best(similarities, config.pattern_leaves)
        near = [tree[tree.leaf_ids[row]] for row in rows if similarities[row] >= config.cluster_similarity]
        mates = _recent([leaf for leaf in near if leaf.id not in taken and _loose(tree, leaf)], config)
        if occasions(mates) >= config.pattern_occasions:
            taken.update(leaf.id for leaf in mates)
            yield Cluster(mates)
    # Episodes of one trait can share nothing on the surface, so a reasoner also sees the rest side by side.
    if rest := [seed for seed in seeds if seed.id not in taken]:
        older = [tree[id_] for id_ in tree.leaf_ids[-_LOOSE_LEAVES:]]
        pool = [leaf for leaf in older if not leaf.fresh and leaf.id not in taken and _loose(tree, leaf)] + rest
        for end in range(len(pool), len(pool) - len(rest), -_LOOSE_LEAVES):
            if occasions(part := pool[max(0, end - _LOOSE_LEAVES) : end]) >= config.pattern_occasions:
                yield Cluster(tuple(part), loose=True)
