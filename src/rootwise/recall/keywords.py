"""BM25 over one user's texts, so that no statistic is shared between users."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from rootwise.vectors import Floats, Table

_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75


class Keywords:
    def __init__(self) -> None:
        self._postings: defaultdict[str, tuple[array[int], array[float]]] = defaultdict(
            lambda: (array("q"), array("f"))
        )
        self._lengths = Table()
        self._total = 0

    def extend(self, documents: Sequence[Sequence[str]]) -> None:
        for row, document in enumerate(documents, len(self._lengths)):
            for term, count in Counter(document).items():
                rows, counts = self._postings[term]
                rows.append(row)
                counts.append(count)
            self._total += len(document)
        self._lengths.extend([len(document) for document in documents])

    def scores(self, query: Collection[str]) -> tuple[Floats, float]:
        """Each text's score, and the score of an average text that holds each query term once."""
        size = len(self._lengths)
        scores, full = np.zeros(size, np.float32), 0.0
        for term in sorted(set(query)):
            found = len(self._postings[term][0]) if term in self._postings else 0
            rarity = math.log(1 + (size - found + 0.5) / (found + 0.5))
            full += rarity
            if found:
                rows, counts = (np.array(values) for values in self._postings[term])
                length = self._lengths.values[rows] * (_LENGTH_WEIGHT * size / self._total)
                scores[rows] += (
                    rarity * (_SATURATION + 1) * counts / (counts + _SATURATION * (1 - _LENGTH_WEIGHT + length))
                )
        return scores, full
