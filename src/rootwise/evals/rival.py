"""The mem0ai package as a baseline: raw text (`infer=False`), our encoder file, telemetry off."""

import os
import uuid
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rootwise.adapters import ForeignMemory, Mem0Source
from rootwise.errors import RootwiseError
from rootwise.evals.cases import Turn
from rootwise.evals.searches import cut
from rootwise.models.encoder import DIMENSIONS, MiniLM
from rootwise.results import Usage


class _SameEncoder:
    def __init__(self) -> None:
        self._encoder = MiniLM()

    def embed(self, text: str, memory_action: str | None = None) -> Any:
        return self._encoder.embed([text])[0].tolist()

    def embed_batch(self, texts: list[str], memory_action: str | None = None) -> Any:
        return self._encoder.embed(texts).tolist()


def open_mem0(folder: Path) -> Any:
    folder.mkdir(parents=True, exist_ok=True)
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(folder))
    try:
        from mem0 import Memory
    except ImportError as error:
        raise RootwiseError("The Mem0 baseline needs its package: pip install mem0ai.") from error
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
    memory.embedding_model = _SameEncoder()
    return memory


def close_mem0(memory: Any) -> None:
    memory.vector_store.client.close()
    memory.db.close()


class Mem0Search:
    """Mem0 dates a memory by its arrival, so each gets its turn's time back on the way out."""

    name = "mem0"

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._mem0: Any = None
        self._user_id, self._count = "", 0
        self._turns: dict[str, Turn] = {}

    def close(self) -> None:
        if self._mem0:
            close_mem0(self._mem0)

    def learn(self, user_id: str, turns: Sequence[Turn]) -> Usage:
        if user_id != self._user_id:
            # A store for each history, so that Mem0's search is not slowed by other users.
            self.close()
            self._mem0, self._user_id, self._count = open_mem0(self._folder / uuid.uuid4().hex), user_id, 0
        for turn, passage in cut(turns[self._count :]):
            message = {"role": "user" if turn.role == "user" else "assistant", "content": passage.text}
            for row in self._mem0.add([message], user_id="u", infer=False)["results"]:
                self._turns[row["id"]] = turn
        self._count = len(turns)
        return Usage()

    def memories(self, user_id: str) -> list[ForeignMemory]:
        return self._dated(Mem0Source(self._mem0).memories("u"))

    def search(self, query: str, user_id: str, limit: int) -> list[ForeignMemory]:
        return self._dated(Mem0Source(self._mem0).search(query, "u", limit))

    def turn_of(self, id_: str) -> str:
        return self._turns[id_].id

    def _dated(self, found: Sequence[ForeignMemory]) -> list[ForeignMemory]:
        return [replace(memory, at=self._turns[memory.id].at) for memory in found]
