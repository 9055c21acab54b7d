"""The learned heads, run with numpy alone."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import get_args

import numpy as np

from rootwise.reasoning.local.features import Example
from rootwise.reasoning.protocol import Relation
from rootwise.records import AREAS, Attribute, Emotion, LeafKind
from rootwise.vectors import Floats, product, softmax, unit

WEIGHTS = Path(__file__).with_name("weights.npz")
CATALOGUE = Path(__file__).with_name("catalogue.json")

# The outputs of each classifier, in order.
LABELS: dict[str, dict[str, tuple[object, ...]]] = {
    "disclosure": {"discloses": (False, True)},
    "tags": {
        "kind": get_args(LeafKind),
        "area": AREAS,
        "weight": (1, 2, 3),
        "other": (False, True),
        "passing": (False, True),
        "emotion": get_args(Emotion),
    },
    "attribute": {"attribute": get_args(Attribute)},
    "relation": {"relation": get_args(Relation)},
    "query": {"type": ("fact", "request", "character", "neutral")},
}


@dataclass(frozen=True)
class Trait:
    opposite: str | None
    kind: str
    pattern: str
    claim: str


class Heads:
    def __init__(self, weights: Mapping[str, Floats], catalogue: Mapping[str, object]) -> None:
        self._weights = weights
        traits, topics, situations = (catalogue[name] for name in ("traits", "topics", "situations"))
        assert isinstance(traits, dict) and isinstance(topics, dict) and isinstance(situations, list)
        self.traits = {name: Trait(**fields) for name, fields in traits.items()}
        self.topics: dict[str, str] = topics
        self.situations: list[str] = situations

    def classify(self, head: str, examples: Sequence[Example]) -> dict[str, Floats]:
        """For each of the head's outputs, a row of probabilities for each example."""
        words = self._weights[f"{head}.words"]
        bags = [words[np.array(e.sparse, np.int64) % len(words)].sum(axis=0) / len(e.sparse) ** 0.5 for e in examples]
        logits = self._network(head, np.stack([example.dense for example in examples])) + np.stack(bags)
        ends = np.cumsum([len(values) for values in LABELS[head].values()])
        return dict(zip(LABELS[head], map(softmax, np.split(logits, ends[:-1], axis=1)), strict=True))

    def fact(self, vectors: Floats) -> Floats:
        """Statements, mapped to lie near the requests that they bear on."""
        return unit(self._network("fact", vectors))

    def request(self, vectors: Floats) -> Floats:
        return unit(self._network("request", vectors))

    def episode(self, vectors: Floats) -> Floats:
        """Statements, mapped to lie near the questions about character that they answer."""
        return unit(self._network("episode", vectors))

    def question(self, vectors: Floats) -> Floats:
        return unit(self._network("question", vectors))

    def trait_chances(self, vectors: Floats) -> Floats:
        """One column for each trait. The rest of each row's probability is for no trait at all."""
        return softmax(self._network("trait", vectors))[:, :-1]

    def topic_similarities(self, vectors: Floats) -> Floats:
        return product(vectors, self._weights["topics"].T)

    def situation_similarities(self, vectors: Floats) -> Floats:
        return product(self.fact(vectors), self._weights["situations"].T)

    def _network(self, head: str, inputs: Floats) -> Floats:
        """A linear map, plus one hidden layer."""
        direct, bias, into, offset, out = (
            self._weights[f"{head}.{part}"] for part in ("direct", "bias", "into", "offset", "out")
        )
        outputs: Floats = product(inputs, direct) + bias + product(np.maximum(product(inputs, into) + offset, 0), out)
        return outputs


@cache
def heads() -> Heads:
    with np.load(WEIGHTS, allow_pickle=False) as stored:
        weights = {name: stored[name].astype(np.float32) for name in stored.files}
    return Heads(weights, json.loads(CATALOGUE.read_text(encoding="utf-8")))
