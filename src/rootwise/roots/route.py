"""The router's last step: which root memories a request activates, and on which evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rootwise.config import Config
from rootwise.reasoning.protocol import Route
from rootwise.records import TreeNode
from rootwise.tree.graph import Tree

_FACTS_PER_ROOT, _FURTHER = 2, 0.05


@dataclass(frozen=True)
class Activation:
    root: TreeNode
    rule: str
    cites: tuple[str, ...]
    leaves: tuple[TreeNode, ...]


def ablated(route: Route, config: Config) -> Route:
    """Matching a request to the facts that bear on it is the router's work, so without one a request is a search."""
    if {"root_memories", "router"}.isdisjoint(config.without):
        return route
    return replace(route, facts=route.facts + route.advice, advice=0.0, leaves=None)


def activate(tree: Tree, route: Route, bearing: Mapping[str, float], config: Config, alone: bool) -> list[Activation]:
    """Take the evidence that a model picked, or else that which the request triggers. `bearing` is best first.

    Root memories that stand `alone`, with no leaves beneath to catch what they miss, reach a little further.
    """
    if "root_memories" in config.without:
        return []
    if "router" in config.without:
        held = [leaf for root in tree.active("root_memory") for leaf in tree.supports(root)]
        return _by_root(tree, [leaf.id for leaf in sorted(held, key=lambda leaf: -leaf.importance)])
    if route.leaves is not None:
        return _by_root(tree, route.leaves)
    if route.advice < 0.5:
        return []
    least, per_root = config.root_activation - _FURTHER * alone, _FACTS_PER_ROOT + alone
    triggered = [id_ for id_, strength in bearing.items() if strength >= least and tree.parents(id_, "root_memory")]
    return _by_root(tree, triggered[: 2 * per_root], per_root)[: config.active_roots + alone]


def _by_root(tree: Tree, ids: Sequence[str], most: int | None = None) -> list[Activation]:
    evidence: dict[str, list[TreeNode]] = {}
    for id_ in dict.fromkeys(ids):
        if id_ in tree.nodes and tree[id_].active:
            for root in tree.parents(id_, "root_memory"):
                evidence.setdefault(root.id, []).append(tree[id_])
    return [_activation(tree[id_], leaves[:most]) for id_, leaves in evidence.items()]


def _activation(root: TreeNode, leaves: Sequence[TreeNode]) -> Activation:
    """A unit shows the rule for its most telling fact, and how that fact came about if it is a change."""
    telling = [rule for rule in root.rules if leaves[0].id in rule.cites]
    # An outline says "this", and so must be true of every fact shown beneath it.
    general = [rule for rule in telling if rule.kind == "outline" and all(leaf.id in rule.cites for leaf in leaves)]
    rules = [*(rule for rule in telling if rule.kind == "rule"), *general][:1]
    changes = [rule for rule in telling if rule.kind == "change"][:1]
    text = " ".join([*(rule.text for rule in rules), *(f"Changed, so the past is outdated: {c.text}" for c in changes)])
    return Activation(
        root,
        text,
        tuple(id_ for rule in rules + changes if rule.kind != "outline" for id_ in rule.cites),
        tuple(leaves),
    )
