"""The sentence encoder."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from rootwise.forks import no_fork
from rootwise.models.hub import MINILM
from rootwise.models.sessions import open_session
from rootwise.parallel import in_threads
from rootwise.vectors import Floats, unit

DIMENSIONS = 384
_CACHED_TEXTS = 4096
_MAX_TOKENS = 256


class MiniLM:
    """The quantized all-MiniLM-L6-v2, downloaded and loaded on first use."""

    name = f"{MINILM.repository}:quantized"

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._parts: tuple[Any, Any] | None = None
        # One text is often a passage and a leaf in turn.
        self._vector = lru_cache(maxsize=_CACHED_TEXTS)(self._encode)

    def embed(self, texts: Sequence[str]) -> Floats:
        # One at a time: quantization scales are shared across a batch, so a vector would depend on its company.
        return np.stack(in_threads(self._vector, texts))

    def word_rank(self, word: str) -> int:
        """Roughly how many English words are more common than this lowercase one."""
        tokenizer, _ = self._load()
        return int(tokenizer.token_to_id(word) or tokenizer.get_vocab_size(with_added_tokens=False))

    def clear_cache(self) -> None:
        self._vector.cache_clear()

    def _encode(self, text: str) -> Floats:
        tokenizer, session = self._load()
        ids = np.array([tokenizer.encode(text[: _MAX_TOKENS * 16]).ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        with no_fork:
            return unit(session.run(None, feed)[0][0].mean(0))

    def _load(self) -> tuple[Any, Any]:
        with no_fork, self._lock:
            if self._parts is None:
                tokenizer = MINILM.tokenizer()
                tokenizer.enable_truncation(_MAX_TOKENS)
                self._parts = tokenizer, open_session(MINILM.fetch(MINILM.weights))
            return self._parts
