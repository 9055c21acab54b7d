"""Finds the clauses that disclose something, and tags them. A leaf is always the user's own words."""

import re
from collections.abc import Sequence
from typing import Any

from rootwise.config import Config
from rootwise.embedding import minilm
from rootwise.reasoning.local import features
from rootwise.reasoning.local.heads import LABELS, heads
from rootwise.reasoning.protocol import Evidence
from rootwise.records import SECOND_HAND, Message, Span
from rootwise.text.spans import CLAUSE_CHARS, clauses
from rootwise.vectors import Floats, best

TRAIT, TOPIC = "trait:", "topic:"
# A sentence that opens like this leans on the one before, and makes no sense as a leaf of its own.
_LEANS_BACK = re.compile(r"\s+(?:it|its|that|thats|this|he|hes|she|shes|they|theyre|so|which|now)\b", re.IGNORECASE)
_SURE, _NO_CHANCE = 0.6, 0.01


def disclosures(message: Message, config: Config) -> list[Span]:
    text = message.content
    spans = [span for span in clauses(text) if features.is_english(text[slice(*span)])]
    # What an assistant or another system reports was already chosen as worth remembering.
    if not spans or message.origin in SECOND_HAND:
        return spans
    chances = heads().classify("disclosure", features.clause_examples(text, spans))["discloses"][:, 1]
    found: list[Span] = []
    for (start, end), chance in zip(spans, chances, strict=True):
        leans = found and not text[found[-1][1] : start].strip() and _LEANS_BACK.match(text, found[-1][1])
        if leans and chance >= config.leaf_threshold and end - found[-1][0] <= CLAUSE_CHARS:
            found[-1] = found[-1][0], end
        elif chance >= config.leaf_threshold:
            found.append((start, end))
    return found


def surely_junk(text: str, span: Span) -> bool:
    """A second opinion on a model's leaf: whether every clause that it quotes plainly discloses nothing."""
    spans = clauses(text)
    quoted = [row for row, (start, end) in enumerate(spans) if start < span[1] and span[0] < end]
    if not quoted or not features.is_english(text):
        return False
    examples = features.clause_examples(text, spans)
    return bool(heads().classify("disclosure", [examples[row] for row in quoted])["discloses"][:, 1].max() < _NO_CHANCE)


def describe(quotes: Sequence[tuple[str, Span]], config: Config) -> list[Evidence]:
    """Each quote with its kind, life area, importance, themes and triggers."""
    if not quotes:
        return []
    model = heads()
    vectors = minilm().embed([text for text, _ in quotes])
    examples = [features.statement(text, vector) for (text, _), vector in zip(quotes, vectors, strict=True)]
    chances = model.classify("tags", examples) | model.classify("attribute", examples)
    traits, topics = model.trait_chances(vectors), model.topic_similarities(vectors)
    situations = model.situation_similarities(vectors)

    def likeliest(output: str, row: int, unless_unsure: object = None) -> Any:
        labels, own = (LABELS["tags"] | LABELS["attribute"])[output], chances[output][row]
        return unless_unsure if unless_unsure is not None and own.max() < _SURE else labels[own.argmax()]

    return [
        Evidence(
            text=text,
            span=span,
            kind=likeliest("kind", row),
            area=likeliest("area", row),
            importance=float(chances["weight"][row] @ [0.0, 0.5, 1.0]),
            emotion=likeliest("emotion", row, "none"),
            attribute=likeliest("attribute", row, "none"),
            about_other=likeliest("other", row, False),
            passing=likeliest("passing", row, False),
            verbatim=True,
            themes=_themes(traits[row], topics[row], config),
            triggers=tuple(model.situations[column] for column in best(situations[row], 2)),
        )
        for row, (text, span) in enumerate(quotes)
    ]


def _themes(traits: Floats, topics: Floats, config: Config) -> tuple[str, ...]:
    trait_names, topic_names = list(heads().traits), list(heads().topics)
    themes = [TRAIT + trait_names[column] for column in best(traits, 2) if traits[column] >= config.trait_threshold]
    return (*themes, *[TOPIC + topic_names[topics.argmax()]] * bool(topics.max() >= config.topic_threshold))
