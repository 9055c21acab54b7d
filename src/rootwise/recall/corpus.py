"""Search by meaning and by words over passages, aware of neighbouring turns, speakers and dates."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rootwise.config import Config
from rootwise.recall.keywords import Keywords
from rootwise.records import Message, Span
from rootwise.text.dates import Period, mentioned_period
from rootwise.text.terms import terms
from rootwise.vectors import Floats, Table, VectorTable

_DAY = 86_400.0
_NO_ROW = -1


class Passage(NamedTuple):
    """Part of a message, or a leaf that a model wrote from that part."""

    message: Message
    span: Span
    leaf_id: str | None = None


@dataclass(frozen=True)
class Matches:
    """A score for each passage, and whether it is about the query at all, rather than merely the nearest."""

    scores: Floats
    on_topic: np.ndarray


class Corpus:
    def __init__(self) -> None:
        self.passages: list[Passage] = []
        self._vectors = VectorTable()
        self._keywords = Keywords()
        self._said, self._from, self._to = Table(np.float64), Table(np.float64), Table(np.float64)
        self._previous, self._next = Table(np.intp), Table(np.intp)
        self._speaker, self._session = Table(np.int32), Table(np.int32)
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
        periods = [mentioned_period(text, m.at) or Period(m.at, m.at) for text, m in zip(texts, messages, strict=True)]
        self._from.extend([period.start.timestamp() for period in periods])
        self._to.extend([period.end.timestamp() for period in periods])
        self._speaker.extend([self._speakers.setdefault(m.name, len(self._speakers)) for m in messages])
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

    def search(self, query: str, vector: Floats, period: Period | None, config: Config) -> Matches:
        wanted = terms(query)
        named = {
            code: own for name, code in self._speakers.items() if (own := set(terms(str(name or ""))) & set(wanted))
        }
        names = set().union(*named.values())
        meaning = self._vectors.similarities(vector)
        words, full = self._keywords.scores([term for term in wanted if term not in names] or wanted)
        own = _standard(meaning) + config.keyword_weight * _standard(words)
        # The last entry is what a missing neighbour contributes.
        padded = np.append(own, np.float32(0))
        scores = own + config.previous_turn_share * padded[self._previous.values]
        scores += config.next_turn_share * padded[self._next.values]
        for code in named:
            scores += np.float32(config.speaker_bonus) * (self._speaker.values == code)
        if period:
            scores += np.float32(config.date_bonus) * self._about(period)
        return Matches(scores, (meaning >= 0.4) | (words > 0.5 * full))

    def _about(self, period: Period) -> np.ndarray:
        """Which passages were said in the period or just after it, or mention a time in it."""
        start, end, said = period.start.timestamp(), period.end.timestamp(), self._said.values
        mention = (
            (self._from.values < end) & (self._to.values > start) & (self._to.values - self._from.values < 32 * _DAY)
        )
        about: np.ndarray = mention | ((said >= start) & (said < end + 3 * _DAY))
        return about


def _standard(scores: Floats) -> Floats:
    standard: Floats = (scores - scores.mean()) / (scores.std() + np.float32(1e-6))
    return standard
