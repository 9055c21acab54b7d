"""Scores leaves by what they bear on and by what they show of a person, not by what they resemble."""

from collections.abc import Sequence

import numpy as np

from rootwise.models.encoder import DIMENSIONS
from rootwise.models.maps import Maps
from rootwise.records import DECISIVE, TreeNode
from rootwise.vectors import Floats, Table, VectorTable, best, from_bytes, product

_CANDIDATES, _NEIGHBOURS = 60, 5
_ALIKE, _CROWDING_COST = 0.45, 0.5


class Bearings:
    """One row for each leaf, in the tree's order. The learned maps run at load, so new weights need no reindex."""

    def __init__(self, maps: Maps) -> None:
        self._maps = maps
        self.importance = Table()
        self._rows: dict[str, int] = {}
        self._facts, self._episodes, self._triggers = VectorTable(), VectorTable(), VectorTable()
        self._trigger_owner = Table(np.intp)

    def update(self, leaves: Sequence[TreeNode]) -> None:
        new = [leaf for leaf in leaves if leaf.id not in self._rows]
        if new:
            first = len(self._rows)
            self._rows |= {leaf.id: row for row, leaf in enumerate(new, first)}
            cues = [from_bytes(leaf.cues).reshape(-1, DIMENSIONS) for leaf in new]
            texts = np.stack([own[0] for own in cues])
            self._facts.extend(self._maps.fact(texts))
            self._episodes.extend(self._maps.episode(texts))
            self._triggers.extend(np.concatenate([own[1:] for own in cues]))
            self._trigger_owner.extend([row for row, own in enumerate(cues, first) for _ in own[1:]])
            self.importance.extend([0.0] * len(new))
        for leaf in leaves:
            self.importance.values[self._rows[leaf.id]] = leaf.importance

    def on_request(self, cue: Floats, mask: np.ndarray | None) -> Floats:
        """How much each leaf bears on a request: by the learned map, and by the triggers that a model wrote."""
        strength = self._facts.similarities(self._maps.request(cue))
        if len(self._triggers):
            matched = np.zeros_like(strength)
            np.maximum.at(matched, self._trigger_owner.values, self._triggers.similarities(cue))
            strength = strength + np.maximum(matched - np.float32(0.2), 0)
        return strength - self._crowding(strength if mask is None else np.where(mask, strength, -np.inf))

    def _crowding(self, strength: Floats) -> Floats:
        """A cost for leaves among many like them, so that much talk of one topic cannot drown a fact said once."""
        rows = best(strength, _CANDIDATES)
        facts = self._facts.values[rows]
        likeness = np.sort(product(facts, facts.T))[:, -_NEIGHBOURS - 1 : -1].sum(axis=1) / _NEIGHBOURS
        own = _CROWDING_COST * np.maximum(likeness - _ALIKE, 0)
        cost = np.full_like(strength, own.max())
        cost[rows] = own
        cost[self.importance.values >= DECISIVE] = 0
        return cost

    def on_character(self, cue: Floats) -> Floats:
        """How much each leaf shows of the side of a person that a question asks about."""
        return self._episodes.similarities(self._maps.question(cue))
