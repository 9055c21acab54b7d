"""Finds the clauses that disclose something, and tags them. A leaf is always the user's own words."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from rootwise.config import Config
from rootwise.embedding import CACHED_TEXTS, minilm
from rootwise.reasoning.local import features
from rootwise.reasoning.local.heads import LABELS, heads
from rootwise.reasoning.protocol import Evidence
from rootwise.records import Attribute, Message, Span
from rootwise.text.safety import holds_secret
from rootwise.text.spans import clauses, opens_with_a_name
from rootwise.vectors import Floats, best

TRAIT, TOPIC = "trait:", "topic:"
# A sentence with one of these leans on the one before, and makes little sense as a leaf of its own.
_LEANS_BACK = re.compile(
    r"^(?:that|thats|this|so|which|now)\b|\b(?:it|its|them|they|he|hes|she|shes|instead)\b", re.IGNORECASE
)
_CHAT = re.compile(r"[?!]|\b(?:i|im|my|me|we|you|your|please|thanks)\b", re.IGNORECASE)
_SPEAKER = re.compile(r"\b(?:i|im|ive|my|me|mine|we|our|us|as an?)\b", re.IGNORECASE)
_LONGEST_JOINED = 220
_BESIDE, _COLOUR = 0.15, 0.25
_SURE, _NO_CHANCE = 0.6, 0.01


def extract(messages: Sequence[Message], config: Config) -> list[list[Evidence]]:
    """Each message's leaves. Sentences that tell one episode, or lean on the one before, become one leaf."""
    spans = [[span for span in clauses(m.content) if features.is_english(m.content[slice(*span)])] for m in messages]
    if said := [m.content[slice(*span)] for m, own in zip(messages, spans, strict=True) for span in own]:
        # Together they are enough to share among the encoder's threads. What follows finds them in its cache.
        minilm().embed(said[:CACHED_TEXTS])
    spans = [_disclosures(message, own, config) for message, own in zip(messages, spans, strict=True)]
    described = iter(
        describe([(m.content[slice(*s)], s) for m, own in zip(messages, spans, strict=True) for s in own], config)
    )
    return [
        _joined(m.content, list(islice(described, len(own))), config) for m, own in zip(messages, spans, strict=True)
    ]


def _disclosures(message: Message, spans: list[Span], config: Config) -> list[Span]:
    text = message.content
    # What an assistant or another system reports was already chosen as worth remembering, unless it is raw chat.
    if not spans or message.origin == "reported" or (message.origin == "imported" and not _CHAT.search(text)):
        return spans
    chances = heads().classify("disclosure", features.clause_examples(text, spans))["discloses"][:, 1]
    # A question that never mentions the speaker tells nothing of them, whatever stands beside it.
    chances *= [text[end - 1] != "?" or bool(_SPEAKER.search(text, start, end)) for start, end in spans]
    # The head takes a bare name for small talk.
    chances += [opens_with_a_name(text, end) for _, end in spans]
    sure = [False, *(chances >= config.leaf_threshold), False]
    # A story runs on, so a statement beside a sure disclosure needs less.
    return [
        span
        for row, span in enumerate(spans)
        if sure[row + 1] or ((sure[row] or sure[row + 2]) and chances[row] >= _BESIDE and text[span[1] - 1] != "?")
    ]


def _joined(text: str, parts: Sequence[Evidence], config: Config) -> list[Evidence]:
    leaves: list[Evidence] = []
    for part in parts:
        if leaves and _continues(text, leaves[-1], part):
            before = leaves.pop()
            span = before.span[0], part.span[1]
            [whole] = describe([(text[slice(*span)], span)], config)
            weightier = max(before, part, key=lambda evidence: evidence.importance)
            part = replace(
                weightier if weightier.importance > _SURE else whole, text=whole.text, span=span, themes=whole.themes
            )
        leaves.append(part)
    return leaves


def _continues(text: str, before: Evidence, part: Evidence) -> bool:
    """Facts that can change on their own stay apart, so that a change to one does not retire the other."""
    gap = text[before.span[1] : part.span[0]]
    if len(gap) > 6 or "\n" in gap or part.span[1] - before.span[0] > _LONGEST_JOINED or holds_secret(part.text):
        return False
    if before.attribute != "none" or part.attribute != "none" or holds_secret(before.text):
        return False
    least, most = sorted((before.importance, part.importance))
    slight = most < _SURE and (least < _COLOUR or "event" in (before.kind, part.kind))
    return slight or bool(_LEANS_BACK.search(part.text))


def surely_junk(text: str, span: Span) -> bool:
    """A second opinion on a model's leaf: whether every clause that it quotes plainly discloses nothing."""
    spans = clauses(text)
    quoted = [row for row, (start, end) in enumerate(spans) if start < span[1] and span[0] < end]
    if not quoted or not features.is_english(text):
        return False
    examples = features.clause_examples(text, spans)
    return bool(heads().classify("disclosure", [examples[row] for row in quoted])["discloses"][:, 1].max() < _NO_CHANCE)


def surely_not_about(quote: str, attribute: Attribute) -> bool:
    """A second opinion on a model's attribute, which would let one fact retire an unrelated one."""
    if attribute == "none" or not features.is_english(quote):
        return False
    [chances] = heads().classify("attribute", [features.statement(quote, minilm().embed([quote])[0])])["attribute"]
    return bool(chances[LABELS["attribute"]["attribute"].index(attribute)] < 2 * _NO_CHANCE)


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
