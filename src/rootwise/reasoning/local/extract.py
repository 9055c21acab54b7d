"""Finds the clauses that disclose something, and tags them. A leaf is always the user's own words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rootwise.models.bundle import Bundle
from rootwise.models.tagger import NOTE
from rootwise.nodes import DECISIVE, SOMEONE_ELSE, THE_USER
from rootwise.parallel import in_threads
from rootwise.reasoning.local.sentences import TOPIC, TRAIT
from rootwise.reasoning.protocol import Evidence, Turn
from rootwise.records import SECOND_HAND, Span
from rootwise.text.language import may_be_english
from rootwise.text.safety import holds_secret
from rootwise.text.spans import clauses
from rootwise.vectors import Floats, best

# For each of the tagger's outputs, a row of probabilities for each clause.
Reading = Mapping[str, Floats]

_LONGEST_LEAF, _LONGEST_GAP = 400, 6
# A flag or an attribute is set only at this probability.
_SURE = 0.6
# An episode is too slight to keep for itself, unless it shows a trait this clearly and is this unlikely to be junk.
_CLEAR_TRAIT, _EPISODE_JUNK = 0.5, 0.1
_LEAF_THRESHOLD, _LEAST_LASTING = 0.35, 0.06
_TRAIT_THRESHOLD, _TOPIC_THRESHOLD = 0.025, 0.45
# The weight of any fact that is worth showing, such as a taste, and the most for one that is not surely decisive.
_PLAIN_FACT_WEIGHT, _MOST_WITHOUT_DECIDING = 0.45, 0.7
_MOST_TRAITS = 4
_TRIGGER_SIMILARITY = 0.4


def read(bundle: Bundle, turn: Turn, spans: Sequence[Span]) -> Reading:
    before = turn.recent[-1].content if turn.recent else ""
    return bundle.tagger().read(turn.message.content, spans, NOTE if turn.message.origin in SECOND_HAND else before)


@dataclass(frozen=True)
class Extractor:
    bundle: Bundle

    def extract(self, turns: Sequence[Turn]) -> list[list[Evidence]]:
        return in_threads(self.leaves, turns)

    def describe(self, text: str) -> Evidence:
        """The whole text as one leaf, whatever it discloses."""
        spans = clauses(text) or [(0, len(text))]
        return self._tagged(text, (0, len(text)), self.bundle.tagger().read(text, spans), slice(None), certain=True)

    def leaves(self, turn: Turn) -> list[Evidence]:
        text, origin = turn.message.content, turn.message.origin
        if not (spans := clauses(text)):
            return []
        reading = read(self.bundle, turn, spans)
        found = []
        for rows in _passages(text, spans, self._wanted(reading, origin), list(reading["joins"][:, 1] >= 0.5)):
            start, end = spans[rows][0][0], spans[rows][-1][1]
            if may_be_english(text[start:end]):
                found.append(self._tagged(text, (start, end), reading, rows, certain=origin == "reported"))
        return found

    def _wanted(self, reading: Reading, origin: str) -> list[bool]:
        junk, _, lasting = reading["grade"].T
        # An assistant or another system already chose these as worth keeping, though a system may hold raw chat too.
        if origin == "reported":
            return [True] * len(junk)
        if origin == "imported":
            return list(junk < 0.5)
        episode = (reading["trait"][:, :-1].max(axis=1) >= _CLEAR_TRAIT) & (junk < _EPISODE_JUNK)
        # Keeping a trivial remark does little harm, so the threshold weighs a lasting fact only against junk.
        fact = (lasting >= _LEAF_THRESHOLD * (lasting + junk)) & (lasting >= _LEAST_LASTING)
        return list(fact | episode)

    def _tagged(self, text: str, span: Span, reading: Reading, rows: slice, *, certain: bool) -> Evidence:
        """A leaf of several clauses takes its tags mostly from those that disclose the most."""
        lasting = reading["grade"][rows, 2]
        shares = (lasting + 0.01) / (lasting + 0.01).sum()
        chances = {name: shares @ own[rows] for name, own in reading.items()}
        values = self.bundle.tagger().outputs

        def likeliest(output: str) -> Any:
            return values[output][chances[output].argmax()]

        def if_sure(output: str, otherwise: object) -> Any:
            return likeliest(output) if chances[output].max() >= _SURE else otherwise

        weight = float((reading["weight"][rows] @ [0.0, 0.5, 1.0])[lasting >= lasting.max() / 2].max())
        evidence = Evidence(
            text=text[slice(*span)],
            span=span,
            kind=likeliest("kind"),
            area=likeliest("area"),
            importance=weight if certain else self._importance(text[slice(*span)], weight, float(lasting.max())),
            emotion=if_sure("emotion", "none"),
            attribute=if_sure("attribute", "none"),
            subject=SOMEONE_ELSE if if_sure("other", False) else THE_USER,
            passing=if_sure("passing", False),
            verbatim=True,
        )
        return self._with_themes(evidence, reading["trait"][rows, :-1].max(axis=0))

    def _importance(self, text: str, weight: float, lasting: float) -> float:
        """Profiles and root memories show a leaf without its message, so it is read again by itself."""
        [(unclear, _, worth_showing)] = self.bundle.tagger().read(text, [(0, len(text))])["alone"].tolist()
        # Missing an allergy costs more than showing it in awkward words.
        if weight * lasting >= DECISIVE and unclear < _SURE:
            return weight * lasting
        return float(min(max(weight, _PLAIN_FACT_WEIGHT), _MOST_WITHOUT_DECIDING) * worth_showing)

    def _with_themes(self, evidence: Evidence, traits: Floats) -> Evidence:
        """Themes only propose patterns, which the pair judge then verifies. Triggers are shown, so they need more."""
        bundle = self.bundle
        vectors = bundle.encoder.embed([evidence.text])
        [topics] = bundle.maps().topic_similarities(vectors)
        [situations] = bundle.maps().situation_similarities(vectors)
        # The tagger says whether it shows any trait. On which one, it and the encoder err in different ways.
        agreed = np.sqrt(traits * bundle.maps().traits(vectors)[0])
        traits = agreed / agreed.sum() * min(1.0, traits.sum())
        themes = [TRAIT + name for name in _likeliest(list(bundle.traits), traits, _TRAIT_THRESHOLD, _MOST_TRAITS)]
        themes += [TOPIC + name for name in _likeliest(list(bundle.topics), topics, _TOPIC_THRESHOLD, 1)]
        triggers = _likeliest(bundle.situations, situations, _TRIGGER_SIMILARITY, 2)
        return replace(evidence, themes=tuple(themes), triggers=tuple(triggers))


def _likeliest(names: Sequence[str], scores: Floats, least: float, most: int) -> list[str]:
    return [names[column] for column in best(scores, most) if scores[column] >= least]


def _passages(text: str, spans: Sequence[Span], wanted: Sequence[bool], joins: Sequence[bool]) -> list[slice]:
    """The clauses of each leaf. A wanted clause takes in the one before it, if it needs that to make sense."""
    found: list[slice] = []
    for row, (start, end) in enumerate(spans):
        follows_leaf = bool(found) and found[-1].stop == row
        if row and joins[row] and _adjacent(text, spans[row - 1], (start, end)):
            first = found[-1].start if follows_leaf else row - 1
            fits = end - spans[first][0] <= _LONGEST_LEAF
            # The rest of a sentence may qualify its start, so it comes along even if it discloses nothing.
            qualifies = (
                follows_leaf and text[spans[row - 1][1] - 1].isalnum() and "\n" not in text[spans[row - 1][1] : start]
            )
            if fits and (wanted[row] or qualifies):
                if follows_leaf:
                    found.pop()
                found.append(slice(first, row + 1))
        elif wanted[row]:
            found.append(slice(row, row + 1))
    return found


def _adjacent(text: str, before: Span, after: Span) -> bool:
    """Code or a secret between or in two clauses keeps them apart, so that it stays out of a leaf."""
    return after[0] - before[1] <= _LONGEST_GAP + 1 and not holds_secret(text[before[0] : after[1]])
