"""Growing numpy tables, and vectors as stored bytes."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from threadpoolctl import ThreadpoolController

from rootwise.forks import no_fork

Floats = NDArray[np.float32]
Rows = NDArray[np.intp]

_BLAS, _BLAS_LOCK = ThreadpoolController().select(user_api="blas"), threading.Lock()
# In multiplications. Below this, BLAS uses one thread anyway.
_SMALL_PRODUCT = 200_000


def product(left: Floats, right: Floats) -> Floats:
    """`left @ right`, on one thread. Afterwards BLAS's other threads would spin on cores that requests need."""
    if left.size * (right.shape[1] if right.ndim > 1 else 1) < _SMALL_PRODUCT:
        return left @ right
    with no_fork, _BLAS_LOCK, _BLAS.limit(limits=1):
        return left @ right


def unit(vectors: ArrayLike) -> Floats:
    array = np.asarray(vectors, np.float32)
    scaled: Floats = array / np.maximum(np.linalg.norm(array, axis=-1, keepdims=True), np.float32(1e-9))
    return scaled


def to_bytes(vectors: Floats) -> bytes:
    return vectors.astype("<f2").tobytes()


def from_bytes(data: bytes) -> Floats:
    return np.frombuffer(data, "<f2").astype(np.float32)


def stack(blobs: Sequence[bytes]) -> Floats:
    """One row for each stored vector."""
    return from_bytes(b"".join(blobs)).reshape(len(blobs), -1)


def softmax(scores: NDArray[Any]) -> NDArray[Any]:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares: NDArray[Any] = raised / raised.sum(axis=-1, keepdims=True)
    return shares


def standard(scores: Floats) -> Floats:
    scaled: Floats = (scores - scores.mean()) / (scores.std() + np.float32(1e-6))
    return scaled


def sigmoid(logits: Any) -> Any:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def best_within(scores: NDArray[Any], count: int, mask: NDArray[np.bool_] | None) -> Rows:
    """Like `best`, among the positions that a mask allows."""
    if mask is None:
        return best(scores, count)
    rows = best(np.where(mask, scores, -np.inf), count)
    return rows[mask[rows]]


def best(scores: NDArray[Any], count: int) -> Rows:
    """The positions of the highest scores, best first."""
    rows = np.argpartition(scores, -count)[-count:] if len(scores) > count else np.arange(len(scores))
    return rows[np.lexsort((-rows, -scores[rows]))]


class Table:
    """An array that grows along its first axis in amortised constant time."""

    def __init__(self, dtype: DTypeLike = np.float32) -> None:
        self._data: NDArray[Any] = np.empty(0, dtype)
        self._size = 0

    def __len__(self) -> int:
        return self._size

    @property
    def values(self) -> NDArray[Any]:
        return self._data[: self._size]

    def extend(self, values: ArrayLike) -> None:
        new = np.asarray(values, self._data.dtype)
        if not len(new):
            return
        end = self._size + len(new)
        if end > len(self._data):
            grown = np.empty((end + end // 4 + 16, *new.shape[1:]), new.dtype)
            if self._size:
                grown[: self._size] = self.values
            self._data = grown
        self._data[self._size : end] = new
        self._size = end

    def delete(self, rows: Sequence[int]) -> None:
        """Rows that the table does not have yet are passed over."""
        kept = np.delete(self.values, np.array([row for row in rows if row < self._size], np.intp), axis=0)
        self._data, self._size = kept, len(kept)


class VectorTable(Table):
    """Unit vectors, searched by cosine."""

    def similarities(self, query: Floats) -> Floats:
        return product(self.values, query) if len(self) else np.empty(0, np.float32)
