"""The models that belong together, under one version. Each part loads when it is first needed."""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from rootwise.forks import no_fork
from rootwise.models.bases import deberta_base, minilm_base
from rootwise.models.encoder import MiniLM
from rootwise.models.hub import DEBERTA, MINILM
from rootwise.models.judge import PairJudge
from rootwise.models.maps import Maps
from rootwise.models.reviewer import LAYERS, Reviewer
from rootwise.models.tagger import Tagger
from rootwise.models.transformer import Transformer
from rootwise.vectors import Floats

WEIGHTS = Path(__file__).with_name("weights")
_Part = TypeVar("_Part")


@dataclass(frozen=True)
class Trait:
    opposite: str | None
    kind: str
    pattern: str
    claim: str


class _Once(Generic[_Part]):
    """Calls `load` a single time, however many threads ask."""

    def __init__(self, load: Callable[[], _Part]) -> None:
        self._load, self._lock = cache(load), threading.Lock()

    def __call__(self) -> _Part:
        with no_fork, self._lock:
            return self._load()


class Bundle:
    """`version` is recorded with each user's tree. It goes up when a rebuild would give a better one."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.encoder = folder, MiniLM()
        catalogue = json.loads((folder / "catalogue.json").read_text(encoding="utf-8"))
        self.version: int = catalogue["version"]
        self.traits = {name: Trait(**fields) for name, fields in catalogue["traits"].items()}
        # Each topic with its life area.
        self.topics: dict[str, str] = catalogue["topics"]
        self.situations: list[str] = catalogue["situations"]
        self.maps = _Once(lambda: Maps(self._weights("maps")))
        self.tagger, self.judge, self.reviewer = _Once(self._tagger), _Once(self._judge), _Once(self._reviewer)
        # It is large, so the judge and the reviewer share it.
        self._deberta_tokenizer = _Once(DEBERTA.tokenizer)

    def _tagger(self) -> Tagger:
        weights = self._weights("tagger")
        return Tagger(MINILM.tokenizer(), Transformer(minilm_base(), weights), weights, list(self.traits))

    def _judge(self) -> PairJudge:
        weights = self._weights("judge")
        return PairJudge(self._deberta_tokenizer(), Transformer(deberta_base(), weights), weights)

    def _reviewer(self) -> Reviewer:
        weights = self._weights("reviewer")
        return Reviewer(self._deberta_tokenizer(), Transformer(deberta_base(LAYERS), weights), weights)

    def _weights(self, part: str) -> dict[str, Floats]:
        with np.load(self._folder / f"{part}.npz", allow_pickle=False) as stored:
            return {name: stored[name].astype(np.float32) for name in stored.files}


@cache
def shipped_bundle() -> Bundle:
    """The bundle in this package, which a process shares."""
    return Bundle(WEIGHTS)
