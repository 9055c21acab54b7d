"""The flat baselines. Each is a `MemorySource` over passages, so that root memories can go on top of any."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from rootwise.adapters import ForeignMemory
from rootwise.embedding import minilm
from rootwise.evals.cases import Turn
from rootwise.evals.reranker import Reranker
from rootwise.recall.keywords import Keywords
from rootwise.results import Usage
from rootwise.text.spans import passages
from rootwise.text.terms import hashed_terms
from rootwise.vectors import Floats, VectorTable, best, standard

Method = Literal["bm25", "dense", "hybrid", "rerank"]
_RERANKED = 40
# The shares of the next and of the previous passage's score that the hybrid adds.
_NEXT, _PREVIOUS = 0.3, 0.5


def cut(turns: Sequence[Turn]) -> list[tuple[Turn, ForeignMemory]]:
    """The same passages that rootwise searches."""
    return [
        (turn, ForeignMemory(f"{turn.id}#{start}", turn.speaker + turn.content[start:end], turn.at))
        for turn in turns
        for start, end in passages(turn.content)
    ]


class Passages:
    """The index of the one history in hand, which all flat searches share."""

    def __init__(self) -> None:
        self._start(None)

    def _start(self, user_id: str | None) -> None:
        self._user_id, self._turns = user_id, 0
        self.rows: list[tuple[Turn, ForeignMemory]] = []
        self._keywords, self._vectors = Keywords(), VectorTable()

    def learn(self, user_id: str, turns: Sequence[Turn]) -> Usage:
        if user_id != self._user_id:
            self._start(user_id)
        new, self._turns = cut(turns[self._turns :]), len(turns)
        self.rows += new
        if new:
            self._keywords.extend([hashed_terms(memory.text) for _, memory in new])
            self._vectors.extend(minilm().embed([memory.text for _, memory in new]))
        return Usage()

    def bm25(self, query: str) -> Floats:
        scores = np.zeros(len(self.rows), np.float32)
        for _, rows, strength, rarity in self._keywords.hits(hashed_terms(query)):
            scores[rows] += rarity * strength
        return scores

    def dense(self, query: str) -> Floats:
        return self._vectors.similarities(minilm().embed([query])[0])

    def hybrid(self, query: str) -> Floats:
        both = np.pad(standard(self.bm25(query)) + standard(self.dense(query)), 1)
        return (both[1:-1] + _NEXT * both[2:] + _PREVIOUS * both[:-2]).astype(np.float32)


@dataclass(frozen=True)
class FlatSearch:
    index: Passages
    method: Method
    name: str = "flat"

    def memories(self, user_id: str) -> list[ForeignMemory]:
        return [memory for turn, memory in self.index.rows if turn.role == "user"]

    def search(self, query: str, user_id: str, limit: int) -> list[ForeignMemory]:
        if not self.index.rows:
            return []
        scores = getattr(self.index, "hybrid" if self.method == "rerank" else self.method)(query)
        found = [self.index.rows[row][1] for row in best(scores, max(limit, _RERANKED))]
        if self.method == "rerank":
            order = best(self._rerank(query, tuple(memory.text for memory in found[:_RERANKED])), _RERANKED)
            found[:_RERANKED] = [found[row] for row in order]
        return found[:limit]

    def turn_of(self, id_: str) -> str:
        return id_.rpartition("#")[0]

    @cached_property
    def _rerank(self) -> Callable[[str, tuple[str, ...]], Floats]:
        # One question is asked at each budget in turn.
        return lru_cache(maxsize=1)(Reranker().scores)
