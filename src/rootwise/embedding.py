"""Text to vectors: the protocol for any embedder, and the default MiniLM encoder."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from rootwise.errors import ModelError, RootwiseError
from rootwise.models.bundle import shipped_bundle
from rootwise.models.encoder import MiniLM
from rootwise.vectors import Floats, from_bytes, to_bytes, unit


class Embedder(Protocol):
    """Anything that turns texts into vectors. The store records `name`, so change it when the vectors change."""

    @property
    def name(self) -> str: ...

    def embed(self, texts: Sequence[str]) -> ArrayLike:
        """Return one vector for each text."""


def embed(embedder: Embedder, texts: Sequence[str]) -> Floats:
    """Checked unit vectors, at the precision in which they are stored."""
    if not texts:
        return np.empty((0, 0), np.float32)
    try:
        vectors = np.asarray(embedder.embed(texts), np.float32)
    except RootwiseError:
        raise
    except Exception as error:
        raise ModelError(f"The embedder {embedder.name} failed: {error}") from error
    if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
        raise ModelError(f"The embedder {embedder.name} must return one finite vector for each text.")
    return from_bytes(to_bytes(unit(vectors))).reshape(vectors.shape)


def minilm() -> MiniLM:
    """The built-in embedder, which a process shares."""
    return shipped_bundle().encoder
