"""BM25 over one user's texts, so that no statistic is shared between users."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rootwise.vectors import Floats, Rows, Table

_SATURATION, _LENGTH_WEIGHT = 1.2, 0.3
_HASH = np.dtype("<u4")
_ROW_BITS = np.uint64(32)


class Hits(NamedTuple):
    """One term's rows. Its BM25 score in each is `rarity * strength`."""

    term: int
    rows: Rows
    strength: Floats
    rarity: float


class _Postings(NamedTuple):
    """Sorted keys, each a term's hash followed by a row, and how often that term occurs in that row."""

    keys: np.ndarray
    counts: np.ndarray


class Keywords:
    """Documents and queries are given as `hashed_terms`."""

    def __init__(self) -> None:
        # Oldest first. Each is at least twice the size of the next, so there are few, and merging is rare.
        self._segments: list[_Postings] = []
        self._lengths = Table()
        self._total = 0

    def extend(self, documents: Sequence[bytes]) -> None:
        lengths = np.array([len(document) for document in documents], np.intp) // _HASH.itemsize
        rows = np.repeat(np.arange(len(lengths), dtype=np.uint64) + np.uint64(len(self._lengths)), lengths)
        hashes = np.frombuffer(b"".join(documents), _HASH).astype(np.uint64)
        keys, counts = np.unique(hashes << _ROW_BITS | rows, return_counts=True)
        new = _Postings(keys, counts.astype(np.float32))
        while self._segments and len(self._segments[-1].keys) <= 2 * len(new.keys):
            keys, counts = map(np.concatenate, zip(self._segments.pop(), new, strict=True))
            order = np.argsort(keys, kind="stable")
            new = _Postings(keys[order], counts[order])
        self._segments.append(new)
        self._lengths.extend(lengths)
        self._total += len(hashes)

    def hits(self, query: bytes) -> Iterator[Hits]:
        """Where each query term occurs."""
        size = len(self._lengths)
        if not size:
            return
        wanted = np.unique(np.frombuffer(query, _HASH))
        firsts = wanted.astype(np.uint64) << _ROW_BITS
        bounds = np.stack([firsts, firsts | np.uint64(2**32 - 1)], axis=1)
        places = [segment.keys.searchsorted(bounds).tolist() for segment in self._segments]
        for term, *ranges in zip(wanted.tolist(), *places, strict=True):
            found = list(zip(self._segments, (slice(*ends) for ends in ranges), strict=True))
            rows = np.concatenate([segment.keys[part] for segment, part in found]).astype(np.uint32).astype(np.intp)
            counts = np.concatenate([segment.counts[part] for segment, part in found])
            length = self._lengths.values[rows] * (_LENGTH_WEIGHT * size / (self._total or 1))
            strength = (_SATURATION + 1) * counts / (counts + _SATURATION * (1 - _LENGTH_WEIGHT + length))
            yield Hits(term, rows, strength, math.log(1 + (size - len(rows) + 0.5) / (len(rows) + 0.5)))
