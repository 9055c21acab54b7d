"""Small networks over the encoder's vectors, run with numpy alone: they route queries, match facts and spot changes."""

import re
import zlib
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from rootwise.vectors import Floats, product, softmax, unit

QUERY_TYPES = ("fact", "request", "character", "neutral")
_TOKEN = re.compile(r"[a-z]+|\d+|[?!:\"(={_/]")


def hashed_words(text: str) -> list[int]:
    """A number for each word and each two adjacent words."""
    tokens = ["0" if token.isdigit() else token for token in _TOKEN.findall(re.sub("['’]", "", text.lower()))]
    return [zlib.crc32(gram.encode()) for gram in (*tokens, *map(" ".join, pairwise(["^", *tokens, "$"])))]


def pair_features(earlier: Floats, later: Floats) -> Floats:
    """The product of two unit vectors has tiny entries, so it is scaled up."""
    return np.concatenate([earlier, later, 8 * earlier * later], axis=-1)


class Maps:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._weights = weights

    def query_type(self, text: str, vector: Floats) -> Floats:
        """The probability of each of `QUERY_TYPES`."""
        return self._classified("query", text, vector)

    def change(self, earlier_vector: Floats, later_vector: Floats, later_text: str) -> float:
        """A rough probability that the later statement replaces the earlier, at a tiny part of the judge's cost."""
        return float(self._classified("change", later_text, pair_features(earlier_vector, later_vector))[1])

    def play(self, text: str, vector: Floats) -> float:
        """A rough probability that a turn sets up a role-play, or is part of one."""
        return float(self._classified("play", text, vector)[1])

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

    def traits(self, vectors: Floats) -> Floats:
        """For episodes that show one of the catalogue's traits, the probability of each."""
        return softmax(product(vectors, self._weights["trait.direct"]) + self._weights["trait.bias"])

    def topic_similarities(self, vectors: Floats) -> Floats:
        return product(vectors, self._weights["topics"].T)

    def situation_similarities(self, vectors: Floats) -> Floats:
        return product(self.fact(vectors), self._weights["situations"].T)

    def _classified(self, name: str, text: str, vector: Floats) -> Floats:
        table, hashes = self._weights[f"{name}.words"], np.array(hashed_words(text), np.int64)
        return softmax(self._network(name, vector) + table[hashes % len(table)].sum(axis=0) / len(hashes) ** 0.5)

    def _network(self, name: str, inputs: Floats) -> Floats:
        """A linear map, plus one hidden layer."""
        direct, bias, into, offset, out = (
            self._weights[f"{name}.{part}"] for part in ("direct", "bias", "into", "offset", "out")
        )
        outputs: Floats = product(inputs, direct) + bias + product(np.maximum(product(inputs, into) + offset, 0), out)
        return outputs
