"""The reviewer: reads a leaf without its message, as a profile or a context shows it, and says what it is worth."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rootwise.models.transformer import EXACT_DISTANCE, Transformer
from rootwise.records import AREAS
from rootwise.vectors import Floats, softmax

# The upper layers of the base model serve inference between two sentences, and are left out.
LAYERS = 8


class Worth(NamedTuple):
    """The probability of each verdict on a statement. `training/data/README.md` defines them."""

    junk: float
    unclear: float
    passing: float
    minor: float
    useful: float
    decisive: float
    instruction: float

    @property
    def meaningless(self) -> float:
        return self.junk + self.unclear

    @property
    def lasting(self) -> float:
        return self.minor + self.useful + self.decisive + self.instruction


class Review(NamedTuple):
    """`traits` has the probability of each in the catalogue, given that the statement shows one."""

    worth: Worth
    areas: Floats
    traits: Floats


def statement_ids(tokenizer: Any, text: str) -> list[int]:
    ids = tokenizer.encode(text, add_special_tokens=False).ids[: EXACT_DISTANCE - 2]
    return [tokenizer.token_to_id("[CLS]"), *ids, tokenizer.token_to_id("[SEP]")]


class Reviewer:
    def __init__(self, tokenizer: Any, transformer: Transformer, weights: Mapping[str, Floats]) -> None:
        self._tokenizer, self._transformer = tokenizer, transformer
        self._weight, self._bias = weights["head.weight"], weights["head.bias"]

    def read(self, text: str) -> Review:
        logits = self._transformer.summary(statement_ids(self._tokenizer, text)) @ self._weight + self._bias
        worth, areas, traits = map(softmax, np.split(logits, np.cumsum([len(Worth._fields), len(AREAS)])))
        return Review(Worth(*worth.tolist()), areas, traits)
