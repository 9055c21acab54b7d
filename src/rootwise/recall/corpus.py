"""Search by meaning and by words over passages, aware of neighbouring turns, speakers and dates."""

import math
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rootwise.config import Config
from rootwise.recall.keywords import Keywords
from rootwise.records import Message, Span, wall_clock
from rootwise.text.dates import Period, mentioned_period
from rootwise.text.terms import STOP_WORDS, terms
from rootwise.vectors import Floats, Rows, Table, VectorTable

_DAY = 86_400.0
_NO_ROW = -1
_ON_TOPIC, _FAR_SHARE, _LENGTH_PRIOR = 0.4, 0.7, 1.8
_ON_TOPIC_NEED, _RARE_WORDS = 0.1, 2
_WORD = re.compile(r"(\w+)(['’]s\b)?")
_FIRST_PERSON = re.compile(r"\b(?:i|my)\b", re.IGNORECASE)
_ASKS_WHEN = re.compile(r"\s*(?:when|how long)\b", re.IGNORECASE)


class Passage(NamedTuple):
    """Part of a message, or a leaf that a model wrote from that part."""

    message: Message
    span: Span
    leaf_id: str | None = None


@dataclass(frozen=True)
class Matches:
    """A score for each passage, and the least chance that it is needed, whatever the router makes of the query."""

    scores: Floats
    least_need: Floats


class Corpus:
    def __init__(self) -> None:
        self.passages: list[Passage] = []
        self._vectors = VectorTable()
        self._keywords = Keywords()
        self._said, self._from, self._to = Table(np.float64), Table(np.float64), Table(np.float64)
        self._previous, self._next = Table(np.intp), Table(np.intp)
        self._speaker, self._session = Table(np.int32), Table(np.int32)
        self._prior, self._by_user = Table(), Table(np.bool_)
        self._name_parts: dict[str, set[int]] = {}
        self._speakers: dict[Hashable, int] = {}
        self._sessions: dict[Hashable, int] = {}
        self._last_in_session: dict[str | None, int] = {}

    def extend(self, passages: Sequence[Passage], texts: Sequence[str], vectors: Floats) -> None:
        first = len(self.passages)
        self.passages += passages
        messages = [passage.message for passage in passages]
        self._vectors.extend(vectors)
        self._keywords.extend([terms(text) for text in texts])
        self._said.extend([message.at.timestamp() for message in messages])
        periods = [
            mentioned_period(text, wall_clock(m)) or Period(m.at, m.at) for text, m in zip(texts, messages, strict=True)
        ]
        self._from.extend([period.start.timestamp() for period in periods])
        self._to.extend([period.end.timestamp() for period in periods])
        self._speaker.extend([self._speakers.setdefault(m.name, len(self._speakers)) for m in messages])
        for name in {message.name for message in messages if message.name}:
            for part in set(re.findall(r"\w{2,}", name.casefold())) - STOP_WORDS:
                self._name_parts.setdefault(part, set()).add(self._speakers[name])
        self._by_user.extend([message.role == "user" for message in messages])
        # A longer passage says more, so it is likelier to hold the answer.
        self._prior.extend(np.log([len(text) + 20 for text in texts]) * _LENGTH_PRIOR)
        self._session.extend([self._sessions.setdefault(m.session_id, len(self._sessions)) for m in messages])
        self._previous.extend([_NO_ROW] * len(passages))
        self._next.extend([_NO_ROW] * len(passages))
        for row, passage in enumerate(passages, first):
            if passage.leaf_id is None:
                self._follow(row, passage.message)

    def _follow(self, row: int, message: Message) -> None:
        before = self._last_in_session.get(message.session_id)
        self._last_in_session[message.session_id] = row
        if before is not None and abs(self._said.values[row] - self._said.values[before]) < _DAY / 4:
            self._previous.values[row], self._next.values[before] = before, row

    def in_session(self, session_id: str) -> np.ndarray:
        inside: np.ndarray = self._session.values == self._sessions.get(session_id, -1)
        return inside

    def without_speakers(self, query: str) -> str:
        """A speaker's name says whose messages to read. It is not what those messages are about."""
        rest = _WORD.sub(lambda word: "" if word[1].casefold() in self._name_parts else word[0], query)
        return rest if terms(rest) else query

    def search(self, query: str, vector: Floats, period: Period | None, config: Config) -> Matches:
        """`vector` is that of the query without its speakers."""
        meaning = self._vectors.similarities(vector)
        words, nearby, full = self._words(terms(self.without_speakers(query)))
        own = standard(meaning) + np.float32(config.keyword_weight) * standard(words)
        scores = own + np.float32(config.window_weight) * standard(nearby) + self._prior.values
        # An answer follows its question, so a turn gains more from those before it than from those after.
        for links, share in ((self._previous, config.previous_turn_share), (self._next, config.next_turn_share)):
            near = _along(own, links.values)
            scores += np.float32(share) * (near + _along(near, links.values))
        named = {code for word, _ in _WORD.findall(query) for code in self._name_parts.get(word.casefold(), ())}
        for code in named:
            scores += np.float32(config.speaker_bonus) * (self._speaker.values == code)
        if not named and _FIRST_PERSON.search(query):
            scores += np.float32(config.speaker_bonus / 2) * self._by_user.values
        if period:
            scores += np.float32(config.date_bonus) * self._about(period)
        if _ASKS_WHEN.match(query):
            scores += np.float32(config.date_bonus / 2) * (self._to.values > self._from.values)
        on_topic = (meaning >= _ON_TOPIC) | (words > full / 2)
        # A word that one passage alone holds is worth about the log of their number.
        singled_out = words >= _RARE_WORDS * math.log(len(words) + 2)
        return Matches(scores, np.maximum(np.float32(_ON_TOPIC_NEED) * on_topic, singled_out))

    def _words(self, wanted: Sequence[str]) -> tuple[Floats, Floats, float]:
        """BM25, how much of the query each turn and its neighbours cover together, and the worth of all of it."""
        size, previous, following = len(self.passages), self._previous.values, self._next.values
        words, nearby, full = np.zeros(size, np.float32), np.zeros(size + 1, np.float32), 0.0
        for rows, strength, rarity in self._keywords.hits(wanted):
            words[rows] += rarity * strength
            replies = following[rows]
            window = np.concatenate([previous[rows], following[replies[replies != _NO_ROW]], replies, rows])
            shares = np.full(len(window), rarity, np.float32)
            shares[: -2 * len(rows)] *= _FAR_SHARE
            # Where a row is in the window twice, its last share is the one that counts.
            nearby[window] += shares
            full += rarity
        return words, nearby[:size], full

    def _about(self, period: Period) -> np.ndarray:
        """Which passages were said in the period or just after it, or mention a time in it."""
        start, end, said = period.start.timestamp(), period.end.timestamp(), self._said.values
        mention = (
            (self._from.values < end) & (self._to.values > start) & (self._to.values - self._from.values < 32 * _DAY)
        )
        about: np.ndarray = mention | ((said >= start) & (said < end + 3 * _DAY))
        return about


def _along(scores: Floats, links: Rows) -> Floats:
    """Each row's neighbour's score. The appended zero is what `_NO_ROW` finds."""
    return np.append(scores, np.float32(0)).take(links)


def standard(scores: Floats) -> Floats:
    scaled: Floats = (scores - scores.mean()) / (scores.std() + np.float32(1e-6))
    return scaled
