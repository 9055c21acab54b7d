"""Gives each passage and leaf a value: the chance that the query needs it. The route decides the mix."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from rootwise.config import Part
from rootwise.nodes import Leaf
from rootwise.reasoning.protocol import Route
from rootwise.recall.filters import Filter
from rootwise.recall.index import Index
from rootwise.records import Source
from rootwise.text.periods import mentioned_period
from rootwise.vectors import Floats, Rows, best, softmax

MATCHES = "matches the query"
# A level of the route with less than this share is not searched, nor is a leaf with less than this shown.
_LEAST_ROUTE_SHARE, _LEAST_LEAF_SHARE = 0.04, 0.01
# Of the softmax that turns scores into shares.
_SEARCH_TEMPERATURE, _BEARING_TEMPERATURE = 1.8, 0.08
_IMPORTANCE_BONUS = 1.0
# What is left of a leaf's value when it is in the past, and when it is only hearsay.
_PAST_SHARE, _HEARSAY_SHARE = 0.25, 0.7


@dataclass(frozen=True)
class Query:
    """`vector` is from the store's embedder, and `router_vector` from the bundle's encoder."""

    text: str
    vector: Floats
    router_vector: Floats
    route: Route
    filter: Filter
    now: datetime
    # The parts of the method to leave out, for ablations.
    without: tuple[Part, ...] = ()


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


def rank(index: Index, query: Query, count: int) -> Ranking:
    """Value up to `count` candidates in each of the three ways."""
    ranking = Ranking()
    if index.corpus.entries:
        _value_matches(index, query, count, ranking)
    if index.tree.leaf_ids:
        mask = query.filter.leaf_mask(index)
        if query.route.advice > _LEAST_ROUTE_SHARE:
            _value_bearing(index, query, count, mask, ranking)
        if query.route.character > _LEAST_ROUTE_SHARE:
            _value_character(index, query, count, mask, ranking)
    _prefer_the_present(index, query, ranking)
    return ranking


def _shares(logits: Floats, count: int, mask: np.ndarray | None) -> tuple[Rows, list[float]]:
    rows = best(logits if mask is None else np.where(mask, logits, -np.inf), count)
    rows = rows if mask is None else rows[mask[rows]]
    return rows, softmax(logits[rows]).tolist() if len(rows) else []


def _value_matches(index: Index, query: Query, count: int, ranking: Ranking) -> None:
    text = " ".join((query.text, *query.route.hints))
    matches = index.corpus.search(text, query.vector, mentioned_period(query.text, query.now))
    rows, shares = _shares(matches.scores / _SEARCH_TEMPERATURE, count, query.filter.passage_mask(index))
    routed = query.route.facts if query.route.facts > _LEAST_ROUTE_SHARE else 0.0
    for row, share, least_need in zip(rows.tolist(), shares, matches.least_need[rows].tolist(), strict=True):
        need = max(routed, least_need)
        message, passage, _, leaf_id = index.corpus.entries[row]
        if need and leaf_id:
            ranking.credit(leaf_id, need * share, MATCHES)
        elif need:
            ranking.passages[message.source(passage.start, passage.end)] = need * share


def _value_bearing(index: Index, query: Query, count: int, mask: np.ndarray | None, ranking: Ranking) -> None:
    strength = index.bearings.on_request(query.router_vector, mask)
    logits = strength / _BEARING_TEMPERATURE + _IMPORTANCE_BONUS * index.bearings.importance.values
    for row, share in zip(*_shares(logits, count, mask), strict=True):
        leaf = index.tree.leaf(index.tree.leaf_ids[row])
        if share < _LEAST_LEAF_SHARE:
            break
        if "evidence" not in query.without:
            value = query.route.advice * share
            ranking.credit(leaf.id, 2 * value if leaf.area in query.route.areas else value, "bears on the request")
        if leaf.active and not leaf.is_over(query.now):
            ranking.bearing[leaf.id] = float(logits[row]) * _BEARING_TEMPERATURE


def _value_character(index: Index, query: Query, count: int, mask: np.ndarray | None, ranking: Ranking) -> None:
    logits = index.bearings.on_character(query.router_vector) / _BEARING_TEMPERATURE
    for row, share in zip(*_shares(logits, count, mask), strict=True):
        id_, value = index.tree.leaf_ids[row], query.route.character * share
        ranking.showing[id_] = value
        if share >= _LEAST_LEAF_SHARE:
            ranking.credit(id_, value, "shows what the person is like")


def _prefer_the_present(index: Index, query: Query, ranking: Ranking) -> None:
    """Whatever finds an outdated fact finds its replacement too, and that comes first."""

    def credit_replacement(leaf: Leaf, value: float) -> None:
        current = index.tree.current(leaf)
        ranking.credit(current.id, max(0.0, value - ranking.nodes[current.id]), "replaces an outdated fact")

    for id_, value in list(ranking.nodes.items()):
        leaf = index.tree.leaf(id_)
        if leaf.status == "superseded":
            credit_replacement(leaf, value)
        if not leaf.active or leaf.is_over(query.now):
            ranking.nodes[id_] *= _PAST_SHARE
        elif not leaf.stated_by_user:
            ranking.nodes[id_] *= _HEARSAY_SHARE
    for span, value in ranking.passages.items():
        for leaf in index.outdated_in(span):
            credit_replacement(leaf, 2 * value)
