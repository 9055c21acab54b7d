"""Scores leaves by what they bear on and by what they show of a person, not by what they resemble."""

from collections.abc import Callable, Sequence

import numpy as np

from rootwise.models.encoder import DIMENSIONS
from rootwise.models.maps import Maps
from rootwise.nodes import DECISIVE, Leaf
from rootwise.tree.graph import Tree
from rootwise.vectors import Floats, Table, VectorTable, best, from_bytes, product, stack

_VECTOR_BYTES = 2 * DIMENSIONS
_MAPPED_AT_ONCE = 4096
# Any trigger is somewhat like any request, so only similarity above this counts.
_TRIGGER_FLOOR = np.float32(0.2)
# Among so many of the best leaves, one pays for its mean likeness to its nearest few, as far as that passes a floor.
_CROWD, _NEIGHBOURS, _LIKENESS_FLOOR, _CROWDING_COST = 60, 5, 0.45, 0.7


class Bearings:
    """One row for each of a tree's leaves. The learned maps run on first use, so new weights need no reindex."""

    def __init__(self, maps: Maps, tree: Tree) -> None:
        self._maps, self._tree = maps, tree
        self.importance = Table()
        self.rows: dict[str, int] = {}
        self._facts, self._episodes, self._triggers = VectorTable(), VectorTable(), VectorTable()
        self._trigger_owner = Table(np.intp)

    def update(self, leaves: Sequence[Leaf]) -> None:
        """Take in the new and changed leaves of the tree."""
        new = []
        for leaf in leaves:
            if leaf.id in self.rows:
                self.importance.values[self.rows[leaf.id]] = leaf.importance
                continue
            row = self.rows[leaf.id] = len(self.rows)
            new.append(leaf.importance)
            if len(leaf.router_vectors) > _VECTOR_BYTES:
                triggers = from_bytes(leaf.router_vectors[_VECTOR_BYTES:]).reshape(-1, DIMENSIONS)
                self._triggers.extend(triggers)
                self._trigger_owner.extend([row] * len(triggers))
        self.importance.extend(new)

    def on_request(self, router_vector: Floats, mask: np.ndarray | None) -> Floats:
        """How much each leaf bears on a request: by the learned map, and by the triggers that a model wrote."""
        strength = self._mapped(self._facts, self._maps.fact).similarities(self._maps.request(router_vector))
        if len(self._triggers):
            matched = np.zeros_like(strength)
            np.maximum.at(matched, self._trigger_owner.values, self._triggers.similarities(router_vector))
            strength = strength + np.maximum(matched - _TRIGGER_FLOOR, 0)
        return strength - self._crowding(strength if mask is None else np.where(mask, strength, -np.inf))

    def of_leaves(self, leaves: Sequence[Leaf], router_vector: Floats) -> Floats:
        """How much each of a few leaves bears on a request, by the learned map alone."""
        facts = self._mapped(self._facts, self._maps.fact).values[[self.rows[leaf.id] for leaf in leaves]]
        return product(facts, self._maps.request(router_vector))

    def on_character(self, router_vector: Floats) -> Floats:
        """How much each leaf shows of the side of a person that a question asks about."""
        return self._mapped(self._episodes, self._maps.episode).similarities(self._maps.question(router_vector))

    def _mapped(self, table: VectorTable, network: Callable[[Floats], Floats]) -> VectorTable:
        while missing := self._tree.leaf_ids[len(table) : len(table) + _MAPPED_AT_ONCE]:
            table.extend(network(stack([self._tree.leaf(id_).router_vectors[:_VECTOR_BYTES] for id_ in missing])))
        return table

    def _crowding(self, strength: Floats) -> Floats:
        """A cost for leaves among many like them, so that much talk of one topic cannot drown a fact said once."""
        rows = best(strength, _CROWD)
        facts = self._facts.values[rows]
        likeness = np.sort(product(facts, facts.T))[:, -_NEIGHBOURS - 1 : -1].sum(axis=1) / _NEIGHBOURS
        own = _CROWDING_COST * np.maximum(likeness - _LIKENESS_FLOOR, 0)
        cost = np.full_like(strength, own.max())
        cost[rows] = own
        cost[self.importance.values >= DECISIVE] = 0
        return cost
