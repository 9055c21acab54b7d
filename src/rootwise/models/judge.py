"""The pair judge: how a statement stands to an earlier one, to a pattern's sentence, or to a role-play."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any

from rootwise.forks import no_fork
from rootwise.models.transformer import EXACT_DISTANCE, Transformer
from rootwise.records import fingerprint
from rootwise.vectors import Floats, softmax

RELATIONS = ("adds", "repeats", "conflicts", "replaces")
VERDICTS = ("unrelated", "supports", "opposes")
VOICES = ("real", "play")
OUTPUTS = (RELATIONS, VERDICTS, VOICES)
_SCENE_CHARS = 260
# Two sides and three marker tokens must fit.
_SIDE_TOKENS = (EXACT_DISTANCE - 3) // 2
_REMEMBERED = 50_000


def pair_ids(tokenizer: Any, first: str, second: str) -> list[int]:
    one, other = (tokenizer.encode(text, add_special_tokens=False).ids[:_SIDE_TOKENS] for text in (first, second))
    opening, separator = tokenizer.token_to_id("[CLS]"), tokenizer.token_to_id("[SEP]")
    return [opening, *one, separator, *other, separator]


def scene(turns: Sequence[str]) -> str:
    """The start of each of a few turns, as one side of a pair."""
    return " … ".join(turn[: _SCENE_CHARS // len(turns)] for turn in turns)


class PairJudge:
    def __init__(self, tokenizer: Any, transformer: Transformer, weights: Mapping[str, Floats]) -> None:
        self._tokenizer, self._transformer = tokenizer, transformer
        self._weight, self._bias = weights["head.weight"], weights["head.bias"]
        # Each consolidation asks again about leaves that wait for a pattern. Keys are digests, so no text lingers.
        self._known: dict[str, Floats] = {}
        self._lock = threading.Lock()

    def relation(self, earlier: str, later: str) -> Floats:
        """The probability of each of `RELATIONS`."""
        # Inference models ask what follows from their first input, and here that is the later statement.
        return softmax(self._logits(later, earlier)[: len(RELATIONS)])

    def verdict(self, statement: str, sentence: str) -> Floats:
        """The probability of each of `VERDICTS`."""
        return softmax(self._logits(statement, sentence)[len(RELATIONS) : -len(VOICES)])

    def in_character(self, message: str, earlier_turns: Sequence[str]) -> float:
        """The probability that the message is said inside a role-play that the earlier turns belong to."""
        return float(softmax(self._logits(message, scene(earlier_turns))[-len(VOICES) :])[VOICES.index("play")])

    def _logits(self, first: str, second: str) -> Floats:
        key = fingerprint(first, second)
        if (logits := self._known.get(key)) is None:
            logits = self._transformer.summary(pair_ids(self._tokenizer, first, second)) @ self._weight + self._bias
            with no_fork, self._lock:
                self._known[key] = logits
                if len(self._known) > _REMEMBERED:
                    del self._known[next(iter(self._known))]
        return logits
