"""Search by meaning and by words, aware of neighbouring turns, speakers, people and time."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rootwise.recall.corpus import NO_ROW, Corpus, WordScores
from rootwise.recall.index import Index
from rootwise.recall.query import Query, Wording
from rootwise.text.language import speaks_of_self
from rootwise.text.questions import anchor_of, asks_for_the_latest, asks_what_was_answered, asks_when
from rootwise.text.terms import hashed_terms
from rootwise.vectors import Floats, Rows, best, best_within, product, sigmoid, softmax, standard

# Scores are in standard deviations of the similarity of meaning. These say what else adds to one.
_KEYWORD_WEIGHT, _WINDOW_WEIGHT = 0.2, 0.8
_PREVIOUS_TURN_SHARE, _NEXT_TURN_SHARE = 0.25, 0.1
_SPEAKER_BONUS, _USER_BONUS, _PERSON_BONUS = 5.0, 5.0, 2.5
_DATE_BONUS, _ANY_DATE_BONUS, _SIDE_BONUS, _LATEST_BONUS = 7.0, 3.5, 2.0, 4.0
# A longer passage says more, and so does one that holds a leaf.
_LENGTH_PRIOR, _LEAF_PRIOR = 1.8, 1.5
# How much a passage gains from a leaf in it that is nearer to the query than the whole.
_LEAF_GAIN, _LEAVES_TRIED = 0.7, 40
_TEMPERATURE, _BROAD_TEMPERATURE, _BROAD_SHARE = 2.0, 6.0, 0.1
# A hit must be so many times likelier than one picked at random. In a tiny history, that is capped.
_LEAST_LIFT, _ENOUGH_CHANCE = 2.0, 0.05
# A hit this like a better one adds little.
_ALIKE, _REPEAT_SHARE = 0.9, 0.3
# A share says which passage is best, even if none is any good. So each must also show that it is on the topic, by its
# similarity plus these parts of its words, its neighbours, its time and its people.
_WORD_EVIDENCE, _NEIGHBOUR_EVIDENCE, _DATE_EVIDENCE, _PERSON_EVIDENCE = 0.3, 0.6, 0.15, 0.15
_LEAST_EVIDENCE, _SHARE_OF_BEST, _SOFTNESS = 0.22, 0.55, 0.015
# A reply is mostly general knowledge, and so must be that much nearer.
_REPLY_DOUBT = 0.1
# How far the bar falls as the history grows past so many passages.
_LENIENCE, _SMALL = 0.13, 120
# A query that shares so many rare words with a passage is surely about it.
_RARE_WORDS = 2
# Plain search keeps a share of a query with more than so many terms, and its whole share from so many.
_FEW_TERMS, _MANY_TERMS = 7, 12
# That share for a lookup, and for a query that speaks of the asker, which is mostly about what they want now.
_LOOKUP_SHARE, _OWN_SHARE = 0.6, 0.08
_PLAIN_ROWS, _PLAIN_EVIDENCE, _PLAIN_PREVIOUS, _PLAIN_NEXT = 24, 0.25, 0.5, 0.3


class Hit(NamedTuple):
    """`chance` is that a question of fact needs this row of the corpus, and `evidence` is how near the topic it is.

    `assured` is the value that it keeps whatever kind of query the router takes this for.
    """

    row: int
    chance: float
    evidence: float
    singled_out: bool
    assured: float


@dataclass(frozen=True)
class Matches:
    hits: list[Hit] = field(default_factory=list)
    # For choosing excerpts: the rarity of each term of the query, and the similarity of the nearest leaves.
    rarities: dict[int, float] = field(default_factory=dict)
    near_leaves: dict[str, float] = field(default_factory=dict)


def search(index: Index, query: Query, wording: Wording, count: int) -> Matches:
    corpus = index.corpus
    aliases = [f"{someone.name} {someone.relation}" for someone in wording.people if someone.name]
    words = corpus.word_scores(
        hashed_terms(corpus.without_speakers(" ".join([query.text, *query.route.hints, *aliases])))
    )
    meaning, near_leaves = _meaning(index, query.vector)
    own = standard(meaning) + _KEYWORD_WEIGHT * standard(words.own)
    scores = own + _WINDOW_WEIGHT * standard(words.nearby) + _LENGTH_PRIOR * corpus.log_length.values
    # An answer follows its question, so a turn gains more from those before it than from those after.
    for links, share in ((corpus.previous, _PREVIOUS_TURN_SHARE), (corpus.next, _NEXT_TURN_SHARE)):
        near = _of_neighbours(own, links.values)
        scores += share * (near + _of_neighbours(near, links.values))
    scores[index.leaf_rows()] += _LEAF_PRIOR
    evidence = meaning + _WORD_EVIDENCE * np.minimum(words.own / np.float32(sum(words.rarities.values()) or 1), 1)
    # Where a project stands is often in the reply to the turn that names it.
    inherited = 1.0 if asks_for_the_latest(query.text) else _NEIGHBOUR_EVIDENCE
    evidence = np.maximum(evidence, inherited * _of_neighbours(evidence, corpus.previous.values))
    _favour_speakers(corpus, query.text, scores, evidence)
    _favour_times(corpus, query.text, wording, scores, evidence)
    _favour_people(index, query, wording, scores, evidence)
    mask = query.filter.passage_mask(index)
    if not len(rows := best_within(scores, count, mask)):
        return Matches()
    chances, assured = np.zeros_like(scores), _plain_shares(corpus, query.text, meaning, words, mask)
    chances[rows] = _chances(corpus, query.text, rows, scores[rows], evidence[rows])
    singled_out = _is_singled_out(words.own, len(scores))
    assured[(evidence < _PLAIN_EVIDENCE) & ~singled_out] = 0
    # The pool is larger than any context, so that the shares are fair. Its tail would never be shown.
    rows = np.union1d(rows, np.flatnonzero(assured))
    rows = rows[best(np.maximum(chances[rows], assured[rows]), count // 2)]
    hits = map(Hit, rows.tolist(), *(column[rows].tolist() for column in (chances, evidence, singled_out, assured)))
    return Matches(list(hits), words.rarities, near_leaves)


def _meaning(index: Index, vector: Floats) -> tuple[Floats, dict[str, float]]:
    """A fact dropped in passing is lost in its passage's vector, but not in its leaf's."""
    meaning, of_leaves = index.corpus.vectors.similarities(vector), index.tree.leaf_vectors.similarities(vector)
    nearest = best(of_leaves, _LEAVES_TRIED)[::-1]
    rows = index.leaf_rows()[nearest]
    meaning[rows] += _LEAF_GAIN * np.maximum(of_leaves[nearest] - meaning[rows], 0)
    return meaning, {index.tree.leaf_ids[row]: float(of_leaves[row]) for row in nearest.tolist()}


def _plain_shares(corpus: Corpus, query: str, meaning: Floats, words: WordScores, mask: np.ndarray | None) -> Floats:
    """A long query may ask for several things. Shares by rank, with no priors, stop its best match from taking all."""
    shares = np.zeros_like(meaning)
    if (length := min(1.0, (len(words.rarities) - _FEW_TERMS) / (_MANY_TERMS - _FEW_TERMS))) <= 0:
        return shares
    own = standard(meaning) + standard(words.own)
    before, after = (_of_neighbours(own, links.values) for links in (corpus.previous, corpus.next))
    rows = best_within(own + _PLAIN_PREVIOUS * before + _PLAIN_NEXT * after, _PLAIN_ROWS, mask)
    if not speaks_of_self(query):
        shares[rows] = length * _LOOKUP_SHARE / np.arange(2, len(rows) + 2)
    elif _is_singled_out(words.own[rows], len(own)).any():
        shares[rows] = length * _OWN_SHARE / np.arange(2, len(rows) + 2)
    return shares


def _is_singled_out(word_scores: Floats, passages: int) -> np.ndarray:
    """A word that one passage alone holds is worth about the log of their number."""
    return word_scores >= _RARE_WORDS * math.log(passages + 2)


def _favour_speakers(corpus: Corpus, query: str, scores: Floats, evidence: Floats) -> None:
    if (named := corpus.by_speakers_in(query)) is not None:
        scores += np.float32(_SPEAKER_BONUS) * named
    elif not asks_what_was_answered(query) and not asks_for_the_latest(query):
        scores += np.float32(_USER_BONUS if speaks_of_self(query) else _USER_BONUS / 2) * corpus.by_user.values
        evidence -= np.float32(_REPLY_DOUBT) * ~corpus.by_user.values


def _favour_times(corpus: Corpus, query: str, wording: Wording, scores: Floats, evidence: Floats) -> None:
    if wording.period:
        inside = corpus.mentioning(wording.period) | corpus.said_around(wording.period)
        scores += np.float32(_DATE_BONUS) * inside
        evidence += np.float32(_DATE_EVIDENCE) * inside
    if asks_when(query):
        scores += np.float32(_ANY_DATE_BONUS) * corpus.mentioning_a_time()
    if (anchor := anchor_of(query)) and (event := corpus.word_scores(hashed_terms(anchor[1])).own).any():
        said = corpus.said.values
        then = said[np.argmax(event * (1 + corpus.by_user.values))]
        scores += np.float32(_SIDE_BONUS) * (said <= then if anchor[0] == "before" else said >= then)


def _favour_people(index: Index, query: Query, wording: Wording, scores: Floats, evidence: Floats) -> None:
    if not wording.people:
        return
    leaves = [leaf for someone in wording.people for leaf in index.leaves_by_person(query.filter.scope)[someone]]
    rows = list({index.corpus.row_of(source) for leaf in leaves for source in leaf.sources} - {NO_ROW})
    scores[rows] += _PERSON_BONUS
    evidence[rows] += _PERSON_EVIDENCE
    if wording.only_people and rows:
        # Whatever is known of the person answers it equally well.
        scores[rows], evidence[rows] = scores.max() + _PERSON_BONUS, evidence.max()


def _chances(corpus: Corpus, query: str, rows: Rows, scores: Floats, evidence: Floats) -> Floats:
    """For rows that are best first, the chance that each is needed."""
    # In a long history, what is needed is less often the nearest.
    bar = max(_LEAST_EVIDENCE, _SHARE_OF_BEST * evidence.max()) - _LENIENCE * math.log(
        max(len(corpus.entries) / _SMALL, 1)
    )
    on_topic = sigmoid((evidence - bar) / _SOFTNESS)
    if asks_for_the_latest(query):
        said, close = corpus.said.values[rows], evidence >= (1 + _SHARE_OF_BEST) / 2 * evidence.max()
        later_ones = (said[close] > said[:, None]).sum(axis=1)
        scores = scores + (_LATEST_BONUS * close / (1 + later_ones / 2)).astype(np.float32)
    # A question may need one passage or many, so a sharp share is mixed with a broad one.
    sharp, broad = (softmax(scores / temperature) for temperature in (_TEMPERATURE, _BROAD_TEMPERATURE))
    chances: Floats = ((1 - _BROAD_SHARE) * sharp + _BROAD_SHARE * broad) * on_topic
    vectors = corpus.vectors.values[rows]
    repeats = np.tril(product(vectors, vectors.T), -1).max(axis=1) >= _ALIKE
    chances[repeats] *= _REPEAT_SHARE
    chances[chances < min(_LEAST_LIFT / len(corpus.entries), _ENOUGH_CHANCE)] = 0
    return chances


def _of_neighbours(scores: Floats, links: Rows) -> Floats:
    """Each row's neighbour's score. The appended zero is what `NO_ROW` finds."""
    return np.append(scores, np.float32(0)).take(links)
