"""The tagger: reads a whole message and the turn before it, and labels each clause."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, get_args

import numpy as np

from rootwise.models.transformer import Transformer
from rootwise.records import AREAS, Applies, Attribute, Emotion, LeafKind, Span
from rootwise.text.spans import prose
from rootwise.vectors import Floats, product, softmax

# Stands in for the turn before, when the text is a note that someone else wrote about the user.
NOTE = "(note)"
_WINDOW_TOKENS, _BEFORE_TOKENS = 200, 20
_LINE_BREAKS = re.compile(r"\s*\n\s*")


def outputs(traits: Sequence[str]) -> dict[str, tuple[Any, ...]]:
    """What the tagger says of a clause, and the values that each output chooses from."""
    return {
        # 0 tells nothing about the writer, 1 is trivial or momentary, and 2 will be useful in a month.
        "grade": (0, 1, 2),
        # Whether it needs the clause before it to make sense.
        "joins": (False, True),
        "kind": get_args(LeafKind),
        "area": AREAS,
        "weight": (1, 2, 3),
        "other": (False, True),
        "passing": (False, True),
        "emotion": get_args(Emotion),
        "attribute": get_args(Attribute),
        "trait": (*traits, "none"),
        "applies": get_args(Applies),
    }


class Window(NamedTuple):
    """One input to the model. `clauses` gives the range of tokens of each clause in it."""

    ids: list[int]
    segments: list[int]
    clauses: list[Span]


def windows(tokenizer: Any, text: str, spans: Sequence[Span], before: str) -> Iterator[Window]:
    """The message in parts that the model can take. Later parts see its opening, which may say what was pasted."""
    # The tokenizer drops line breaks, and layout tells a pasted letter from a chat.
    marked = _LINE_BREAKS.sub(lambda gap: "¶".ljust(len(gap[0])), prose(text))
    tokens = tokenizer.encode(marked, add_special_tokens=False)
    ids, starts = tokens.ids, [start for start, _ in tokens.offsets]
    ranges = [(bisect_left(starts, start), bisect_left(starts, end)) for start, end in spans]
    opening, separator = tokenizer.token_to_id("[CLS]"), tokenizer.token_to_id("[SEP]")
    context = tokenizer.encode(before[-8 * _BEFORE_TOKENS :], add_special_tokens=False).ids[-_BEFORE_TOKENS:]
    for group in _groups(ranges):
        first, last = group[0][0], group[-1][1]
        head = [opening, *context, separator]
        body = [*ids[first:last], separator]
        shift = len(head) - first
        clauses = [(start + shift, max(end, start + 1) + shift) for start, end in group]
        yield Window(head + body, [0] * len(head) + [1] * len(body), clauses)
        context = context if before == NOTE else ids[:_BEFORE_TOKENS]


def _groups(ranges: Sequence[Span]) -> list[list[Span]]:
    groups: list[list[Span]] = []
    for start, end in ranges:
        if not groups or end - groups[-1][0][0] > _WINDOW_TOKENS:
            groups.append([])
        groups[-1].append((start, min(end, start + _WINDOW_TOKENS)))
    return groups


class Tagger:
    def __init__(
        self, tokenizer: Any, transformer: Transformer, weights: Mapping[str, Floats], traits: Sequence[str]
    ) -> None:
        self._tokenizer, self._transformer = tokenizer, transformer
        self._weight, self._bias = weights["head.weight"], weights["head.bias"]
        self.outputs = outputs(traits)
        self._ends = np.cumsum([len(values) for values in self.outputs.values()])[:-1]

    def read(self, text: str, spans: Sequence[Span], before: str = "") -> dict[str, Floats]:
        """For each output, a row of probabilities for each span."""
        pooled = []
        for window in windows(self._tokenizer, text, spans, before):
            states = self._transformer.states(window.ids, window.segments)
            pooled += [np.concatenate([states[start:end].mean(axis=0), states[start]]) for start, end in window.clauses]
        logits = product(np.stack(pooled), self._weight) + self._bias
        return dict(zip(self.outputs, map(softmax, np.split(logits, self._ends, axis=1)), strict=True))
