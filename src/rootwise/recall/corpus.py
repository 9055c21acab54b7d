"""Search by meaning and by words over passages, aware of neighbouring turns, speakers and dates."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rootwise.recall.keywords import Keywords
from rootwise.records import Message, Passage, Period
from rootwise.text.language import WORD_OR_POSSESSIVE, speaks_of_self
from rootwise.text.questions import asks_when
from rootwise.text.terms import STOP_WORDS, hashed_terms, terms
from rootwise.vectors import Floats, Rows, Table, VectorTable

_DAY = 86_400.0
_NO_ROW = -1
# Scores are in standard deviations of the similarity of meaning. These say what else adds to one.
_KEYWORD_WEIGHT, _WINDOW_WEIGHT = np.float32(0.2), np.float32(1.0)
_PREVIOUS_TURN_SHARE, _NEXT_TURN_SHARE = np.float32(0.25), np.float32(0.1)
_SPEAKER_BONUS, _DATE_BONUS = np.float32(5), np.float32(7)
_LENGTH_PRIOR = 1.8
# What a word counts for when it stands in the next turn, or two turns back.
_FAR_SHARE = 0.7
# A passage of this similarity is on the query's topic, and has at least this chance of being needed.
_ON_TOPIC, _ON_TOPIC_NEED = 0.4, np.float32(0.1)
# A query that shares so many rare words with a passage is surely about it.
_RARE_WORDS = 2


class Entry(NamedTuple):
    """Part of a message, or a leaf that a model wrote from that part. `length` is that of the text searched."""

    message: Message
    passage: Passage
    length: int
    leaf_id: str | None = None


@dataclass(frozen=True)
class Matches:
    """A score for each entry, and the least chance that it is needed, whatever the router makes of the query."""

    scores: Floats
    least_need: Floats


class Corpus:
    """Each table has one row for each of `entries`."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._vectors = VectorTable()
        self._keywords = Keywords()
        self._said, self._mentions_from, self._mentions_to = Table(np.float64), Table(np.float64), Table(np.float64)
        self._previous, self._next = Table(np.intp), Table(np.intp)
        self._speaker, self._session = Table(np.int32), Table(np.int32)
        self._prior, self._by_user = Table(), Table(np.bool_)
        self._speaker_codes: dict[str | None, int] = {}
        self._session_codes: dict[str | None, int] = {}
        self._speakers_by_word: dict[str, set[int]] = {}
        self._last_in_session: dict[str | None, tuple[int, float]] = {}

    def extend(self, entries: Sequence[Entry], vectors: Floats) -> None:
        messages, passages, lengths, _ = zip(*entries, strict=True)
        _, _, hashes, mentions_from, mentions_to = zip(*passages, strict=True)
        said = [message.at.timestamp() for message in messages]
        speakers, sessions = self._speaker_codes, self._session_codes
        self._vectors.extend(vectors)
        self._keywords.extend(hashes)
        self._said.extend(said)
        self._mentions_from.extend(mentions_from)
        self._mentions_to.extend(mentions_to)
        self._speaker.extend([speakers.setdefault(message.name, len(speakers)) for message in messages])
        self._session.extend([sessions.setdefault(message.session_id, len(sessions)) for message in messages])
        self._by_user.extend([message.role == "user" for message in messages])
        # A longer passage says more, so it is likelier to hold the answer.
        self._prior.extend(np.log(np.array(lengths) + 20) * _LENGTH_PRIOR)
        for name in {message.name for message in messages if message.name}:
            for word in set(re.findall(r"\w{2,}", name.casefold())) - STOP_WORDS:
                self._speakers_by_word.setdefault(word, set()).add(speakers[name])
        self._link_neighbours(entries, said)
        self.entries += entries

    def _link_neighbours(self, entries: Sequence[Entry], said: Sequence[float]) -> None:
        """Passages of one session follow each other, unless hours lie between them."""
        first, previous = len(self.entries), np.full(len(entries), _NO_ROW)
        for place, (entry, at) in enumerate(zip(entries, said, strict=True)):
            if entry.leaf_id is None:
                before = self._last_in_session.get(entry.message.session_id)
                self._last_in_session[entry.message.session_id] = first + place, at
                if before and abs(at - before[1]) < _DAY / 4:
                    previous[place] = before[0]
        self._previous.extend(previous)
        self._next.extend(np.full(len(entries), _NO_ROW))
        [following] = np.nonzero(previous != _NO_ROW)
        self._next.values[previous[following]] = first + following

    def in_session(self, session_id: str) -> np.ndarray:
        inside: np.ndarray = self._session.values == self._session_codes.get(session_id, -1)
        return inside

    def without_speakers(self, query: str) -> str:
        """A speaker's name says whose messages to read. It is not what those messages are about."""
        rest = WORD_OR_POSSESSIVE.sub(lambda w: "" if w[1].casefold() in self._speakers_by_word else w[0], query)
        return rest if terms(rest) else query

    def search(self, query: str, vector: Floats, period: Period | None) -> Matches:
        """`vector` is that of the query without its speakers."""
        meaning = self._vectors.similarities(vector)
        words, nearby, whole_query = self._word_scores(hashed_terms(self.without_speakers(query)))
        own = standard(meaning) + _KEYWORD_WEIGHT * standard(words)
        scores = own + _WINDOW_WEIGHT * standard(nearby) + self._prior.values
        # An answer follows its question, so a turn gains more from those before it than from those after.
        for links, share in ((self._previous, _PREVIOUS_TURN_SHARE), (self._next, _NEXT_TURN_SHARE)):
            near = _of_neighbours(own, links.values)
            scores += share * (near + _of_neighbours(near, links.values))
        self._add_bonuses(scores, query, period)
        on_topic = (meaning >= _ON_TOPIC) | (words > whole_query / 2)
        # A word that one passage alone holds is worth about the log of their number.
        singled_out = words >= _RARE_WORDS * math.log(len(words) + 2)
        return Matches(scores, np.where(singled_out, np.float32(1), np.where(on_topic, _ON_TOPIC_NEED, np.float32(0))))

    def _add_bonuses(self, scores: Floats, query: str, period: Period | None) -> None:
        query_words = [word.casefold() for word, _ in WORD_OR_POSSESSIVE.findall(query)]
        named = {code for word in query_words for code in self._speakers_by_word.get(word, ())}
        for code in named:
            np.add(scores, _SPEAKER_BONUS, out=scores, where=self._speaker.values == code)
        if not named and speaks_of_self(query):
            np.add(scores, _SPEAKER_BONUS / 2, out=scores, where=self._by_user.values)
        if period:
            np.add(scores, _DATE_BONUS, out=scores, where=self._about(period))
        if asks_when(query):
            np.add(scores, _DATE_BONUS / 2, out=scores, where=self._mentions_to.values > self._mentions_from.values)

    def _word_scores(self, wanted: bytes) -> tuple[Floats, Floats, float]:
        """BM25, how much of the query each turn and its neighbours cover together, and the worth of all of it."""
        size, previous, following = len(self.entries), self._previous.values, self._next.values
        # The extra last row is what `_NO_ROW` finds.
        words, nearby, whole_query = np.zeros(size, np.float32), np.zeros(size + 1, np.float32), 0.0
        for rows, strength, rarity in self._keywords.hits(wanted):
            words[rows] += rarity * strength
            replies = following[rows]
            window = np.concatenate([previous[rows], following[replies[replies != _NO_ROW]], replies, rows])
            shares = np.full(len(window), rarity, np.float32)
            shares[: -2 * len(rows)] *= _FAR_SHARE
            # Where a row is in the window twice, its last share is the one that counts.
            nearby[window] += shares
            whole_query += rarity
        return words, nearby[:size], whole_query

    def _about(self, period: Period) -> np.ndarray:
        """Which passages were said in the period or just after it, or mention a month or less that lies in it."""
        start, end, said = period.start.timestamp(), period.end.timestamp(), self._said.values
        first, last = self._mentions_from.values, self._mentions_to.values
        mentions = (first < end) & (last > start) & (last - first < 32 * _DAY)
        about: np.ndarray = mentions | ((said >= start) & (said < end + 3 * _DAY))
        return about


def _of_neighbours(scores: Floats, links: Rows) -> Floats:
    """Each row's neighbour's score. The appended zero is what `_NO_ROW` finds."""
    return np.append(scores, np.float32(0)).take(links)


def standard(scores: Floats) -> Floats:
    scaled: Floats = (scores - scores.mean()) / (scores.std() + np.float32(1e-6))
    return scaled
