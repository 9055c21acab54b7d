"""The mem0ai package as the benchmarks run it: raw text (`infer=False`), our encoder file, telemetry off."""

import os
from pathlib import Path

from rootwise.embedding import DIMENSIONS, MiniLM


class SameEncoder:
    def __init__(self) -> None:
        self._encoder = MiniLM()

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        return self._encoder.embed([text])[0].tolist()

    def embed_batch(self, texts: list[str], memory_action: str | None = None) -> list[list[float]]:
        return self._encoder.embed(texts).tolist()


def open_mem0(folder: Path):
    os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(folder)}
    from mem0 import Memory

    # Mem0 builds these clients at start-up. With `infer=False` and the embedder replaced, neither is ever called.
    unused = {"provider": "openai", "config": {"api_key": "unused"}}
    store = {"path": str(folder / "qdrant"), "embedding_model_dims": DIMENSIONS, "on_disk": True}
    memory = Memory.from_config(
        {
            "llm": unused,
            "embedder": unused,
            "vector_store": {"provider": "qdrant", "config": store},
            "history_db_path": str(folder / "history.db"),
        }
    )
    memory.embedding_model = SameEncoder()
    return memory
