"""BM25 over one user's texts, so that no statistic is shared between users."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rootwise.vectors import Floats, Rows, Table

_SATURATION, _LENGTH_WEIGHT = 1.2, 0.3


class Hits(NamedTuple):
    """One term's rows. Its BM25 score in each is `rarity * strength`."""

    rows: Rows
    strength: Floats
    rarity: float


def _no_postings() -> "tuple[array[int], array[float]]":
    return array("q"), array("f")


class Keywords:
    def __init__(self) -> None:
        self._postings = defaultdict[str, "tuple[array[int], array[float]]"](_no_postings)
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

    def hits(self, query: Collection[str]) -> Iterator[Hits]:
        """Where each query term occurs."""
        size = len(self._lengths)
        for term in sorted(set(query)):
            rows, counts = map(np.array, self._postings.get(term) or _no_postings())
            length = self._lengths.values[rows] * (_LENGTH_WEIGHT * size / (self._total or 1))
            strength = (_SATURATION + 1) * counts / (counts + _SATURATION * (1 - _LENGTH_WEIGHT + length))
            yield Hits(rows, strength, math.log(1 + (size - len(rows) + 0.5) / (len(rows) + 0.5)))
