"""The router's last step: which root memories a request activates, and on which evidence."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from rootwise.config import Part
from rootwise.nodes import Leaf, RootMemory
from rootwise.reasoning.protocol import Route
from rootwise.tree.graph import Tree


@dataclass(frozen=True)
class Reach:
    """How strongly a fact must bear on a request to activate its unit, and how much may be shown."""

    least_bearing: float
    facts_per_root: int
    roots: int


WITH_LEAVES = Reach(least_bearing=0.46, facts_per_root=2, roots=3)
# On top of another system, there are no leaves beneath to catch what the root memories miss.
ALONE = Reach(least_bearing=0.25, facts_per_root=3, roots=4)


@dataclass(frozen=True)
class Activation:
    root: RootMemory
    rule: str
    # The facts that the rule tells of.
    cites: tuple[str, ...]
    leaves: tuple[Leaf, ...]


def ablated(route: Route, without: Collection[Part]) -> Route:
    """Matching a request to the facts that bear on it is the router's work, so without one a request is a search."""
    if {"root_memories", "router"}.isdisjoint(without):
        return route
    return replace(route, facts=route.facts + route.advice, advice=0.0, leaves=None)


def activate(
    tree: Tree, route: Route, bearing: Mapping[str, float], reach: Reach, without: Collection[Part]
) -> list[Activation]:
    """Take the evidence that a model picked, or else that which the request triggers. `bearing` is best first."""
    if "root_memories" in without:
        return []
    if "router" in without:
        held = [leaf for root in tree.active(RootMemory) for leaf in tree.supports(root)]
        return _by_root(tree, [leaf.id for leaf in sorted(held, key=lambda leaf: -leaf.importance)])
    if route.leaves is not None:
        return _by_root(tree, route.leaves)
    if route.advice < 0.5:
        return []
    strong = [id_ for id_, strength in bearing.items() if strength >= reach.least_bearing]
    triggered = [id_ for id_ in strong if tree.parents(id_, RootMemory)]
    return _by_root(tree, triggered[: 2 * reach.facts_per_root], reach.facts_per_root)[: reach.roots]


def _by_root(tree: Tree, ids: Sequence[str], most: int | None = None) -> list[Activation]:
    roots: dict[str, RootMemory] = {}
    evidence: dict[str, list[Leaf]] = {}
    for id_ in dict.fromkeys(ids):
        if id_ in tree.nodes and tree[id_].active:
            for root in tree.parents(id_, RootMemory):
                roots[root.id] = root
                evidence.setdefault(root.id, []).append(tree.leaf(id_))
    return [_activation(roots[id_], leaves[:most]) for id_, leaves in evidence.items()]


def _activation(root: RootMemory, leaves: Sequence[Leaf]) -> Activation:
    """A unit shows the rule for its most telling fact, and how that fact came about if it is a change."""
    telling = [rule for rule in root.rules if leaves[0].id in rule.cites]
    # An outline says "this", and so must be true of every fact shown beneath it.
    general = [rule for rule in telling if rule.kind == "outline" and all(leaf.id in rule.cites for leaf in leaves)]
    rules = [*(rule for rule in telling if rule.kind == "rule"), *general][:1]
    changes = [rule for rule in telling if rule.kind == "change"][:1]
    text = " ".join([*(rule.text for rule in rules), *(f"Changed, so the past is outdated: {c.text}" for c in changes)])
    cites = tuple(id_ for rule in rules + changes if rule.kind != "outline" for id_ in rule.cites)
    return Activation(root, text, cites, tuple(leaves))
