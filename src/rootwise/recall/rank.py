"""Gives each passage and leaf a value: the chance that the query needs it. The route decides the mix."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from rootwise.nodes import THE_USER, Leaf
from rootwise.recall.index import Index
from rootwise.recall.query import Query, Wording
from rootwise.recall.search import Matches, search
from rootwise.records import Period, Source
from rootwise.text.questions import anchor_of, is_small_talk
from rootwise.vectors import Floats, best_within, sigmoid, softmax

MATCHES = "matches the query"
# A level of the route with less than this share is not searched.
_LEAST_ROUTE_SHARE, _LEAST_CHARACTER_SHARE = 0.04, 0.2
# Of the softmax that turns strengths into shares.
_BEARING_TEMPERATURE = 0.08
_IMPORTANCE_BONUS, _SIMILARITY_BONUS, _PERSON_BONUS = 3.2, 0.2, 2.0
# A leaf that bears on a request this strongly is as likely as not to matter at all.
_LEAST_BEARING, _SOFTNESS = 0.15, 0.015
# The bar rises for a query that is hardly a request, stays within a margin of the best leaf, and rises for the past.
_DOUBT, _MARGIN, _PAST_DOUBT = 0.3, 0.45, 0.2
# A leaf needs this share, and so many times what it would get if all were equal. In a tiny tree, that is capped.
_LEAST_LEAF_SHARE, _LEAST_LIFT, _ENOUGH_SHARE = 0.01, 1.0, 0.08
# A request also needs what the user has said on its very topic, and so does any query that the router is unsure of.
_ON_TOPIC, _ON_TOPIC_NEED, _ASSISTANT_NEED = 0.45, 0.05, 0.4
# What is left of a leaf's value when it is in the past, and when it is only hearsay.
_PAST_SHARE, _HEARSAY_SHARE = 0.25, 0.7
_NEAR_TASTE, _TASTE_NEED = 0.4, 0.02
_ON_THE_AGENDA, _NOTES_NEED = 0.2, 0.5


@dataclass
class Ranking:
    passages: dict[Source, float] = field(default_factory=dict)
    nodes: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    # For the router: how strongly each leaf bears on the request, its importance counted, best first.
    bearing: dict[str, float] = field(default_factory=dict)
    # For the paths: the part of each leaf's value that is owed to a question about character.
    showing: dict[str, float] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    matches: Matches = field(default_factory=Matches)

    def credit(self, id_: str, value: float, reason: str) -> None:
        """Add to a node's value. The largest part gives the reason."""
        if value > self.nodes[id_]:
            self.reasons[id_] = reason
        self.nodes[id_] += value


def rank(index: Index, query: Query, wording: Wording, count: int) -> Ranking:
    """Value up to `count` candidates in each of the three ways."""
    ranking = Ranking()
    if not index.corpus.entries or is_small_talk(query.text):
        return ranking
    if wording.agenda and wording.period and query.route.facts > query.route.advice:
        _value_agenda(index, query, wording, wording.period, ranking)
        return ranking
    _value_matches(index, query, wording, count, ranking)
    if index.tree.leaf_ids:
        mask = query.filter.leaf_mask(index)
        _value_tastes(index, query, ranking)
        if query.route.advice > _LEAST_ROUTE_SHARE:
            _value_bearing(index, query, wording, count, mask, ranking)
        if query.route.character > _LEAST_CHARACTER_SHARE:
            _value_character(index, query, count, mask, ranking)
    _prefer_the_present(index, query, wording, ranking)
    return ranking


def _value_agenda(index: Index, query: Query, wording: Wording, period: Period, ranking: Ranking) -> None:
    """All that the user has placed in the period, and if it is past, what they told of their life during it."""
    corpus, past = index.corpus, period.end <= wording.today
    for leaf in map(index.tree.leaf, index.tree.leaf_ids):
        if leaf.period and leaf.period.precision != "year":
            inside = leaf.period.start < period.end and period.start < leaf.period.end
        else:
            inside = past and leaf.kind == "event" and period.start <= leaf.said_at < period.end
        if inside and leaf.status != "superseded":
            ranking.credit(leaf.id, _ON_THE_AGENDA, "falls in that time")
    for row in np.flatnonzero(corpus.mentioning(period) & corpus.by_user.values).tolist():
        span = corpus.entries[row].span
        if not any(leaf.period for leaf in index.leaves_in(span)):
            ranking.passages[span] = _ON_THE_AGENDA


def _value_matches(index: Index, query: Query, wording: Wording, count: int, ranking: Ranking) -> None:
    route = query.route
    facts = 1.0 if wording.only_people else route.facts if route.facts > _LEAST_ROUTE_SHARE else 0.0
    ranking.matches = search(index, query, wording, count)
    for row, chance, evidence, singled_out, assured in ranking.matches.hits:
        entry = index.corpus.entries[row]
        need = 1.0 if singled_out and route.personal else facts
        if evidence >= _ON_TOPIC and route.personal:
            need = max(need, _ON_TOPIC_NEED * (1 if entry.message.role == "user" else _ASSISTANT_NEED))
        # Another system's notes hold no chatter, so search keeps its share of a request too.
        if entry.message.origin == "imported":
            need = max(need, _NOTES_NEED * route.advice)
        value = max(need * chance, assured) if route.personal else need * chance
        # The same question, asked before, tells nothing. Its answer is found as its neighbour.
        if not value or (query.text.endswith("?") and entry.message.content == query.text):
            continue
        if entry.leaf_id:
            ranking.credit(entry.leaf_id, value, MATCHES)
        else:
            ranking.passages[entry.span] = value


def _value_tastes(index: Index, query: Query, ranking: Ranking) -> None:
    """A taste on the very topic can shape the answer, even to a question that is the same for everyone."""
    for id_, similarity in ranking.matches.near_leaves.items():
        if similarity >= _NEAR_TASTE and index.tree.leaf(id_).kind == "preference":
            ranking.credit(id_, (1 - query.route.facts) * _TASTE_NEED * similarity, "is a taste on this topic")


def _value_bearing(
    index: Index, query: Query, wording: Wording, count: int, mask: np.ndarray | None, ranking: Ranking
) -> None:
    bearings = index.bearings
    strength = bearings.on_request(query.router_vector, mask)
    strength = strength + _BEARING_TEMPERATURE * _IMPORTANCE_BONUS * bearings.importance.values
    for id_, similarity in ranking.matches.near_leaves.items():
        strength[bearings.rows[id_]] += _SIMILARITY_BONUS * max(similarity, 0)
    # A request about someone turns on their facts, and not on those of anyone else but the user.
    for someone, leaves in index.leaves_by_person(query.filter.scope).items() if wording.people else ():
        rows = [bearings.rows[leaf.id] for leaf in leaves if leaf.subject != THE_USER]
        strength[rows] += _BEARING_TEMPERATURE * _PERSON_BONUS * (1 if someone in wording.people else -0.5)
    strongest = _shares(index, strength, count, mask, _LEAST_LIFT)
    bar = max([_LEAST_BEARING + _DOUBT * (1 - query.route.advice), *(own - _MARGIN for _, _, own in strongest[:1])])
    for id_, share, own in strongest:
        leaf = index.tree.leaf(id_)
        if leaf.kind == "instruction":
            continue
        past = not leaf.active or leaf.is_over(query.now)
        own_bar = bar + (_PAST_DOUBT if past else 0)
        if "evidence" not in query.without:
            value = query.route.advice * share * float(sigmoid((own - own_bar) / _SOFTNESS))
            ranking.credit(id_, 2 * value if leaf.area in query.route.areas else value, "bears on the request")
        if not past:
            ranking.bearing[id_] = own


def _value_character(index: Index, query: Query, count: int, mask: np.ndarray | None, ranking: Ranking) -> None:
    for id_, share, _ in _shares(index, index.bearings.on_character(query.router_vector), count, mask):
        ranking.showing[id_] = query.route.character * share
        ranking.credit(id_, ranking.showing[id_], "shows what the person is like")


def _shares(
    index: Index, strength: Floats, count: int, mask: np.ndarray | None, lift: float = 0
) -> list[tuple[str, float, float]]:
    """The strongest leaves: each one's id, share and strength."""
    rows = best_within(strength, count, mask)
    shares = softmax(strength[rows] / _BEARING_TEMPERATURE).tolist() if len(rows) else []
    found = zip(rows.tolist(), shares, strength[rows].tolist(), strict=True)
    least = max(_LEAST_LEAF_SHARE, min(lift / len(strength), _ENOUGH_SHARE))
    return [(index.tree.leaf_ids[row], share, own) for row, share, own in found if share >= least]


def _prefer_the_present(index: Index, query: Query, wording: Wording, ranking: Ranking) -> None:
    """Whatever finds an outdated fact finds its replacement too. That comes first, unless the past is asked for."""

    def credit_replacement(leaf: Leaf, value: float) -> None:
        current = index.tree.current(leaf)
        ranking.credit(current.id, max(0.0, value - ranking.nodes[current.id]), "replaces an outdated fact")

    of_the_past = anchor_of(query.text) or (wording.period and wording.period.end <= wording.today)
    for id_, value in list(ranking.nodes.items()):
        leaf = index.tree.leaf(id_)
        if leaf.status == "superseded":
            credit_replacement(leaf, value)
        if (not leaf.active or leaf.is_over(query.now)) and not of_the_past:
            ranking.nodes[id_] *= _PAST_SHARE
        elif not leaf.stated_by_user:
            ranking.nodes[id_] *= _HEARSAY_SHARE
    for span, value in ranking.passages.items():
        for leaf in index.outdated_in(span):
            credit_replacement(leaf, value if of_the_past else 2 * value)
