"""Gives each passage and leaf a value: the chance that the query needs it. The route decides the mix."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from rootwise.config import Config
from rootwise.reasoning.protocol import Route
from rootwise.recall.index import Index
from rootwise.recall.scope import Scope
from rootwise.records import Source, TreeNode
from rootwise.text.dates import mentioned_period
from rootwise.vectors import Floats, Rows, best, softmax

MATCHES = "matches the query"
_SLIGHT = 0.04
_PAST_SHARE = 0.25


@dataclass(frozen=True)
class Query:
    """`vector` is from the store's embedder, and `cue` from the local router's encoder."""

    text: str
    vector: Floats
    cue: Floats
    route: Route
    scope: Scope
    now: datetime


@dataclass
class Ranking:
    passages: dict[Source, float] = field(default_factory=dict)
    nodes: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    # For the router: how strongly each leaf bears on the request, its importance counted, best first.
    bearing: dict[str, float] = field(default_factory=dict)
    # For the paths: the part of each leaf's value that is owed to a question about character.
    showing: dict[str, float] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)

    def credit(self, id_: str, value: float, reason: str) -> None:
        """Add to a node's value. The largest part gives the reason."""
        if value > self.nodes[id_]:
            self.reasons[id_] = reason
        self.nodes[id_] += value


def rank(index: Index, query: Query, count: int, config: Config) -> Ranking:
    """Value up to `count` candidates in each of the three ways."""
    ranking, route = Ranking(), query.route
    if index.corpus.passages:
        _search(index, query, count, config, ranking)
    if index.tree.leaf_ids:
        mask = query.scope.leaf_mask(index)
        if route.advice > _SLIGHT:
            _bear(index, query, count, mask, config, ranking)
        if route.character > _SLIGHT:
            rows, shares = _shares(index.bearings.on_character(query.cue) / config.bearing_temperature, count, mask)
            for row, share in zip(rows, shares, strict=True):
                ranking.showing[index.tree.leaf_ids[row]] = route.character * share
                if share >= config.least_leaf_share:
                    ranking.credit(index.tree.leaf_ids[row], route.character * share, "shows what the person is like")
    _prefer_the_present(index, query, ranking)
    return ranking


def _shares(logits: Floats, count: int, mask: np.ndarray | None) -> tuple[Rows, list[float]]:
    rows = best(logits if mask is None else np.where(mask, logits, -np.inf), count)
    rows = rows if mask is None else rows[mask[rows]]
    return rows, softmax(logits[rows]).tolist() if len(rows) else []


def _search(index: Index, query: Query, count: int, config: Config, ranking: Ranking) -> None:
    text = " ".join((query.text, *query.route.hints))
    matches = index.corpus.search(text, query.vector, mentioned_period(query.text, query.now), config)
    rows, shares = _shares(matches.scores / config.search_temperature, count, query.scope.passage_mask(index))
    for row, share, least_need in zip(rows.tolist(), shares, matches.least_need[rows].tolist(), strict=True):
        weight = max(query.route.facts * (query.route.facts > _SLIGHT), least_need)
        message, span, leaf_id = index.corpus.passages[row]
        if weight and leaf_id:
            ranking.credit(leaf_id, weight * share, MATCHES)
        elif weight:
            ranking.passages[message.source(*span)] = weight * share


def _bear(index: Index, query: Query, count: int, mask: np.ndarray | None, config: Config, ranking: Ranking) -> None:
    strength = index.bearings.on_request(query.cue, mask)
    logits = strength / config.bearing_temperature + config.importance_bonus * index.bearings.importance.values
    for row, share in zip(*_shares(logits, count, mask), strict=True):
        leaf = index.tree[index.tree.leaf_ids[row]]
        if share < config.least_leaf_share:
            break
        if "evidence" not in config.without:
            value = query.route.advice * share * (1 + (leaf.area in query.route.areas))
            ranking.credit(leaf.id, value, "bears on the request")
        if leaf.active and not leaf.is_over(query.now):
            ranking.bearing[leaf.id] = float(logits[row]) * config.bearing_temperature


def _prefer_the_present(index: Index, query: Query, ranking: Ranking) -> None:
    """Whatever finds an outdated fact finds its replacement too, and that comes first."""

    def pass_on(leaf: TreeNode, value: float) -> None:
        current = index.tree.current(leaf)
        ranking.credit(current.id, max(0.0, value - ranking.nodes[current.id]), "replaces an outdated fact")

    for id_, value in list(ranking.nodes.items()):
        leaf = index.tree[id_]
        if leaf.status == "superseded":
            pass_on(leaf, value)
        if not leaf.active or leaf.is_over(query.now):
            ranking.nodes[id_] *= _PAST_SHARE
        elif not leaf.own_word:
            ranking.nodes[id_] *= 0.7
    for span, value in ranking.passages.items():
        for leaf in index.outdated_in(span):
            pass_on(leaf, 2 * value)
