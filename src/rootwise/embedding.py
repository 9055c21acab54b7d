"""Text to vectors: the protocol for any embedder, and the default MiniLM encoder."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from rootwise.errors import ModelError, RootwiseError
from rootwise.vectors import Floats, from_bytes, to_bytes, unit

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
CACHED_TEXTS = 4096
_MAX_TOKENS = 256
_THREADS, _WORTH_THREADS = min(4, os.cpu_count() or 1), 8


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


def fetch(filename: str, repository: str = REPOSITORY) -> str:
    """The path of a file from the Hugging Face hub. Once it is cached, no network is used."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(repository, filename), str):
        return cached
    try:
        return str(hf_hub_download(repository, filename))
    except Exception as error:
        what = f"the encoder {REPOSITORY} (23 MB, needed once)" if repository == REPOSITORY else repository
        raise ModelError(
            f"Could not download {what} from huggingface.co. Check the "
            f"connection, or point HF_HOME at a cache that holds it. Cause: {error}"
        ) from error


class MiniLM:
    """The quantized all-MiniLM-L6-v2, downloaded and loaded on first use."""

    name = f"{REPOSITORY}:quantized"

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._parts: tuple[Any, Any] | None = None
        # One text is often a passage, a clause and a leaf in turn.
        self._vector = lru_cache(maxsize=CACHED_TEXTS)(self._encode)

    def embed(self, texts: Sequence[str]) -> Floats:
        # One at a time: quantization scales are shared across a batch, so a vector would depend on its company.
        if len(texts) < _WORTH_THREADS or _THREADS == 1:
            return np.stack([self._vector(text) for text in texts])
        with ThreadPoolExecutor(_THREADS, "rootwise-encoder") as pool:
            return np.stack(list(pool.map(self._vector, texts)))

    def clear_cache(self) -> None:
        self._vector.cache_clear()

    def _encode(self, text: str) -> Floats:
        tokenizer, session = self._load()
        ids = np.array([tokenizer.encode(text[: _MAX_TOKENS * 16]).ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return unit(session.run(None, feed)[0][0].mean(0))

    def _load(self) -> tuple[Any, Any]:
        with self._lock:
            if self._parts is None:
                import onnxruntime
                from tokenizers import Tokenizer

                tokenizer = Tokenizer.from_file(fetch("tokenizer.json"))
                tokenizer.enable_truncation(_MAX_TOKENS)
                tokenizer.no_padding()
                onnxruntime.disable_telemetry_events()
                options = onnxruntime.SessionOptions()
                # Short texts run faster on one thread than on several.
                options.intra_op_num_threads = 1
                model = fetch("onnx/model_quantized.onnx")
                self._parts = tokenizer, onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
            return self._parts


@cache
def minilm() -> MiniLM:
    """The one encoder that a process shares."""
    return MiniLM()
