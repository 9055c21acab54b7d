"""Support paths: claim, pattern, leaves. Each level is valued, so that packing chooses a depth for each path."""

from collections import defaultdict
from collections.abc import Mapping

from rootwise.nodes import Claim, Pattern
from rootwise.reasoning.protocol import Route
from rootwise.recall.query import Query
from rootwise.recall.rank import MATCHES, Ranking
from rootwise.tree.graph import Tree
from rootwise.vectors import softmax, stack

# The part of its evidence's value that an inference has for a query that is not about character.
_SUMMARY_SHARE = 0.15
_LEAVES_FOLLOWED = 30
_FLAT_TEMPERATURE = 0.05


def value_paths(tree: Tree, ranking: Ranking, route: Route, *, with_claims: bool) -> None:
    """Raise value from leaves to the patterns and claims above them, then share it back down each path.

    A path at depth one is the claim alone, at two it has its patterns, and at three the whole chain.
    """
    values, showing = ranking.nodes, ranking.showing
    top = sorted(values, key=lambda id_: -values[id_])[:_LEAVES_FOLLOWED]
    patterns = _raised(tree, {id_: values[id_] for id_ in top}, Pattern, least=2)
    asked = _raised(tree, {id_: showing[id_] for id_ in top if id_ in showing}, Pattern, least=2)
    for id_ in route.claims if with_claims else ():
        if id_ in tree.nodes and (supports := tree.supports(tree[id_])):
            asked |= {pattern.id: asked.get(pattern.id, 0.0) + 1 / len(supports) for pattern in supports}
    worth = {id_: _SUMMARY_SHARE * patterns.get(id_, 0.0) + asked.get(id_, 0.0) for id_ in patterns | asked}
    claims = _raised(tree, worth, Claim, least=1) if with_claims else {}
    values.update(worth | {id_: value * (1 + route.character) for id_, value in claims.items()})
    # An episode that shows the trait matters even when, read alone, it seems beside the question.
    for id_, value in asked.items():
        leaves = tree.supports(tree[id_])
        for leaf in leaves:
            values[leaf.id] += value / len(leaves)


def value_flat_nodes(tree: Tree, ranking: Ranking, query: Query) -> None:
    """The ablation of paths: patterns and claims compete by their own similarity, and no link is followed."""
    inferences: list[Pattern | Claim] = [*tree.active(Pattern), *tree.active(Claim)]
    if nodes := [node for node in inferences if not node.needs_rewording]:
        shares = softmax(stack([node.vector for node in nodes]) @ query.vector / _FLAT_TEMPERATURE)
        for node, share in zip(nodes, shares.tolist(), strict=True):
            ranking.credit(node.id, share * max(query.route.character, _SUMMARY_SHARE), MATCHES)


def _raised(tree: Tree, values: Mapping[str, float], kind: type[Pattern | Claim], least: int) -> dict[str, float]:
    """For each parent of enough valued nodes, their value by its confidence. One strong child alone does not count."""
    below = defaultdict(list)
    for id_, value in values.items():
        for parent in tree.parents(id_, kind):
            if not parent.needs_rewording:
                below[parent.id].append(value)
    return {
        id_: tree[id_].confidence * sum(sorted(found, reverse=True)[least - 1 :])
        for id_, found in below.items()
        if len(found) >= least
    }
