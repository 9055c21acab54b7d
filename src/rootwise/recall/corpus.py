"""One user's passages as tables, and the plain signals of how each matches a query."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rootwise.recall.keywords import Keywords
from rootwise.records import Message, Passage, Period, Source
from rootwise.text.language import WORD_OR_POSSESSIVE
from rootwise.text.terms import STOP_WORDS, terms
from rootwise.vectors import Floats, Table, VectorTable

NO_ROW = -1
_DAY = 86_400.0
# What a word counts for when it stands in the next turn, or two turns back.
_FAR_SHARE = 0.7
_Conversation = tuple[str | None, str | None]


class Entry(NamedTuple):
    """Part of a message, or a leaf that a model wrote from that part. `length` is that of the text searched."""

    message: Message
    passage: Passage
    length: int
    leaf_id: str | None = None

    @property
    def span(self) -> Source:
        return self.message.source(self.passage.start, self.passage.end)


class WordScores(NamedTuple):
    """BM25, and how much of the query each turn and its neighbours cover together."""

    own: Floats
    nearby: Floats
    # By the hash of each term of the query.
    rarities: dict[int, float]


class Corpus:
    """Each table has one row for each of `entries`."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.vectors, self.keywords = VectorTable(), Keywords()
        self.said, self._mentions_from, self._mentions_to = Table(np.float64), Table(np.float64), Table(np.float64)
        self.previous, self.next = Table(np.intp), Table(np.intp)
        self.log_length, self.by_user = Table(), Table(np.bool_)
        self._speaker, self._session, self._scope = Table(np.int32), Table(np.int32), Table(np.int32)
        self._speaker_codes: dict[str | None, int] = {}
        self._session_codes: dict[str | None, int] = {}
        self._scope_codes: dict[str | None, int] = {None: 0}
        self._speakers_by_word: dict[str, set[int]] = {}
        self._last_said: dict[_Conversation, tuple[int, float]] = {}
        self._first_rows: dict[str, int] = {}

    def extend(self, entries: Sequence[Entry], vectors: Floats) -> None:
        messages, passages, lengths, _ = zip(*entries, strict=True)
        _, _, hashes, mentions_from, mentions_to = zip(*passages, strict=True)
        said = [message.at.timestamp() for message in messages]
        speakers, sessions, scopes = self._speaker_codes, self._session_codes, self._scope_codes
        self.vectors.extend(vectors)
        self.keywords.extend(hashes)
        self.said.extend(said)
        self._mentions_from.extend(mentions_from)
        self._mentions_to.extend(mentions_to)
        self._speaker.extend([speakers.setdefault(message.name, len(speakers)) for message in messages])
        self._session.extend([sessions.setdefault(message.session_id, len(sessions)) for message in messages])
        self._scope.extend([scopes.setdefault(message.scope, len(scopes)) for message in messages])
        self.by_user.extend([message.role == "user" for message in messages])
        self.log_length.extend(np.log(np.array(lengths) + 20))
        for name in {message.name for message in messages if message.name}:
            for word in set(re.findall(r"\w{2,}", name.casefold())) - STOP_WORDS:
                self._speakers_by_word.setdefault(word, set()).add(speakers[name])
        self._link_neighbours(entries, said)
        self.entries += entries

    def _link_neighbours(self, entries: Sequence[Entry], said: Sequence[float]) -> None:
        """Passages of one conversation follow each other, unless hours lie between them."""
        first, previous = len(self.entries), np.full(len(entries), NO_ROW)
        for place, ((message, _, _, leaf_id), at) in enumerate(zip(entries, said, strict=True)):
            if leaf_id is None:
                self._first_rows.setdefault(message.id, first + place)
                before = self._last_said.get(conversation := (message.session_id, message.scope))
                self._last_said[conversation] = first + place, at
                if before and abs(at - before[1]) < _DAY / 4:
                    previous[place] = before[0]
        self.previous.extend(previous)
        self.next.extend(np.full(len(entries), NO_ROW))
        [following] = np.nonzero(previous != NO_ROW)
        self.next.values[previous[following]] = first + following

    def rows_of(self, message_id: str) -> range:
        first = end = self._first_rows.get(message_id, len(self.entries))
        while end < len(self.entries) and self.entries[end].message.id == message_id and not self.entries[end].leaf_id:
            end += 1
        return range(first, end)

    def row_of(self, span: Source) -> int:
        """The passage in which a span begins."""
        return next(
            (row for row in self.rows_of(span.message_id) if self.entries[row].passage.end > span.start), NO_ROW
        )

    def beside(self, message_id: str, *, after: bool) -> Message | None:
        """The turn just before or after a message, in the same sitting."""
        rows = self.rows_of(message_id)
        row = (self.next.values[rows[-1]] if after else self.previous.values[rows[0]]) if rows else NO_ROW
        return None if row == NO_ROW else self.entries[row].message

    def in_session(self, session_id: str) -> np.ndarray:
        inside: np.ndarray = self._session.values == self._session_codes.get(session_id, -1)
        return inside

    @property
    def has_scopes(self) -> bool:
        return len(self._scope_codes) > 1

    def seen_from(self, scope: str | None) -> np.ndarray:
        """Which passages have this scope, or none."""
        inside: np.ndarray = (self._scope.values == 0) | (self._scope.values == self._scope_codes.get(scope, 0))
        return inside

    def by_speakers_in(self, query: str) -> np.ndarray | None:
        """Which passages are by a speaker whom the query names, or None if it names none."""
        words = [word.casefold() for word, _ in WORD_OR_POSSESSIVE.findall(query)]
        named = {code for word in words for code in self._speakers_by_word.get(word, ())}
        return np.logical_or.reduce([self._speaker.values == code for code in named]) if named else None

    def without_speakers(self, query: str) -> str:
        """A speaker's name says whose messages to read. It is not what those messages are about."""
        rest = WORD_OR_POSSESSIVE.sub(lambda w: "" if w[1].casefold() in self._speakers_by_word else w[0], query)
        return rest if terms(rest) else query

    def word_scores(self, wanted: bytes) -> WordScores:
        size, previous, following = len(self.entries), self.previous.values, self.next.values
        # The extra last row is what `NO_ROW` finds.
        own, nearby, rarities = np.zeros(size, np.float32), np.zeros(size + 1, np.float32), {}
        for term, rows, strength, rarity in self.keywords.hits(wanted):
            own[rows] += rarity * strength
            replies = following[rows]
            window = np.concatenate([previous[rows], following[replies[replies != NO_ROW]], replies, rows])
            shares = np.full(len(window), rarity, np.float32)
            shares[: -2 * len(rows)] *= _FAR_SHARE
            # Where a row is in the window twice, its last share is the one that counts.
            nearby[window] += shares
            rarities[term] = rarity
        return WordScores(own, nearby[:size], rarities)

    def mentioning_a_time(self) -> np.ndarray:
        dated: np.ndarray = self._mentions_to.values > self._mentions_from.values
        return dated

    def mentioning(self, period: Period) -> np.ndarray:
        """Which passages mention a month or less that meets the period."""
        first, last = self._mentions_from.values, self._mentions_to.values
        meets = (first < period.end.timestamp()) & (last > period.start.timestamp())
        inside: np.ndarray = meets & (last > first) & (last - first < 32 * _DAY)
        return inside

    def said_around(self, period: Period) -> np.ndarray:
        """Which passages were said in the period, or just after it."""
        said = self.said.values
        inside: np.ndarray = (said >= period.start.timestamp()) & (said < period.end.timestamp() + 3 * _DAY)
        return inside
