"""Finds the clauses that disclose something, and tags them. A leaf is always the user's own words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rootwise.models.bundle import Bundle
from rootwise.models.tagger import NOTE
from rootwise.nodes import DECISIVE, SOMEONE_ELSE, THE_USER
from rootwise.reasoning.local.sentences import TOPIC, TRAIT
from rootwise.reasoning.protocol import Evidence, Turn
from rootwise.records import AREAS, SECOND_HAND, Attribute, Span
from rootwise.text.language import is_only_a_question, may_be_english, speaks_only_of_listener, stands_alone
from rootwise.text.secrets import holds_secret
from rootwise.text.spans import after_list_marker, clauses
from rootwise.vectors import Floats, best

# For each of the tagger's outputs, a row of probabilities for each clause.
Reading = Mapping[str, Floats]

_LONGEST_LEAF, _LONGEST_GAP = 400, 6
# A flag or an attribute is set only at this probability.
_SURE, _SURE_INSTRUCTION = 0.6, 0.7
# An episode is too slight to keep for itself, unless it shows a trait this clearly and is this unlikely to be junk.
_CLEAR_TRAIT, _EPISODE_JUNK = 0.5, 0.1
# The least share of a lasting fact against junk, and its least probability beside a trivial remark.
_LEAF_THRESHOLD, _LEAST_LASTING = 0.25, 0.002
# The probability at which a trait is proposed, and the similarity at which a topic is.
_TRAIT_THRESHOLD, _TOPIC_THRESHOLD = 0.03, 0.45
# What it is worth to show a leaf that, read alone, is unclear, is minor, or says who the person is.
_WORTH_OF_SHOWING, _LEAST_WORTH = (-2.0, 0.5, 1.0), 0.85
# It must also be a lasting fact when read alone, be short, and say whom it is about.
_LASTING_ALONE, _LONGEST_LINE = 0.9, 140
# A decisive fact is shown unless it is this likely to be unclear.
_DECISIVE_DOUBT = 0.15
_MOST_TRAITS, _POSSIBLE_AREA, _CONCEIVABLE_AREA = 5, 0.25, 0.02
_TRIGGER_SIMILARITY = 0.25


def read(bundle: Bundle, turn: Turn, spans: Sequence[Span]) -> Reading:
    before = turn.recent[-1].content if turn.recent else ""
    return bundle.tagger().read(turn.message.content, spans, NOTE if turn.message.origin in SECOND_HAND else before)


@dataclass(frozen=True)
class Extractor:
    bundle: Bundle

    def describe(self, text: str) -> Evidence:
        """The whole text as one leaf, whatever it discloses."""
        spans = clauses(text) or [(0, len(text))]
        return self._tagged(text, (0, len(text)), self.bundle.tagger().read(text, spans), slice(None), "correction")

    def leaves(self, turn: Turn) -> list[Evidence]:
        text, origin = turn.message.content, turn.message.origin
        if not (spans := clauses(text)):
            return []
        reading = read(self.bundle, turn, spans)
        found = []
        for rows in _passages(text, spans, self._wanted(reading, origin), list(reading["joins"][:, 1] >= 0.5)):
            start, end = after_list_marker(text, spans[rows][0][0]), spans[rows][-1][1]
            if may_be_english(text[start:end]) and not is_only_a_question(text[start:end]):
                found.append(self._tagged(text, (start, end), reading, rows, origin))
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

    def _tagged(self, text: str, span: Span, reading: Reading, rows: slice, origin: str) -> Evidence:
        """A leaf of several clauses takes its tags mostly from those that disclose the most."""
        lasting, certain = reading["grade"][rows, 2], origin in ("reported", "correction")
        shares = (lasting + 0.01) / (lasting + 0.01).sum()
        chances = {name: shares @ own[rows] for name, own in reading.items()}
        values = self.bundle.tagger().outputs

        def likeliest(output: str) -> Any:
            return values[output][chances[output].argmax()]

        def if_sure(output: str, otherwise: object) -> Any:
            return likeliest(output) if chances[output].max() >= _SURE else otherwise

        weight = float((reading["weight"][rows] @ [0.0, 0.5, 1.0])[lasting >= lasting.max() / 2].max())
        importance = min(1.0, weight if certain else weight * float(lasting.max()))
        # A false instruction would be in every context, or would hide a topic from all of them.
        instruction = values["kind"].index("instruction")
        if chances["kind"][instruction] < _SURE_INSTRUCTION or origin == "imported":
            chances["kind"][instruction] = 0
        kind = likeliest("kind")
        evidence = Evidence(
            text=text[slice(*span)],
            span=span,
            kind=kind,
            area=likeliest("area"),
            importance=importance,
            worth_showing=certain
            or kind == "instruction"
            or self._worth_showing(text[slice(*span)], importance, origin),
            emotion=if_sure("emotion", "none"),
            attribute=_attribute(reading["attribute"][rows], values["attribute"]),
            subject=SOMEONE_ELSE if if_sure("other", False) else THE_USER,
            applies=likeliest("applies"),
            passing=likeliest("passing"),
            verbatim=True,
        )
        return self._with_themes(evidence, reading["trait"][rows, :-1].max(axis=0), chances["area"])

    def _worth_showing(self, text: str, importance: float, origin: str) -> bool:
        """Profiles and root memories show a leaf without its message, so it is read again by itself."""
        plain = origin == "imported" or (len(text) <= _LONGEST_LINE and stands_alone(text))
        if not plain and importance < DECISIVE:
            return False
        reading = self.bundle.tagger().read(text, [(0, len(text))])
        [alone], [(_, _, lasting)] = reading["alone"], reading["grade"]
        # Missing an allergy costs more than showing it in awkward words.
        if importance >= DECISIVE and alone[0] < _DECISIVE_DOUBT and not speaks_only_of_listener(text):
            return True
        return bool(plain and lasting >= _LASTING_ALONE and alone @ _WORTH_OF_SHOWING >= _LEAST_WORTH)

    def _with_themes(self, evidence: Evidence, traits: Floats, areas: Floats) -> Evidence:
        """Themes only propose patterns, which the pair judge then verifies."""
        bundle = self.bundle
        vectors = bundle.encoder.embed([evidence.text])
        [topics] = bundle.maps().topic_similarities(vectors)
        [situations] = bundle.maps().situation_similarities(vectors)
        # The tagger says whether it shows any trait. On which one, it and the encoder err in different ways.
        agreed = np.sqrt(traits * bundle.maps().traits(vectors)[0])
        traits = agreed / max(agreed.sum(), 1e-12) * min(1.0, traits.sum())
        chances = dict(zip(bundle.traits, traits.tolist(), strict=True))
        named = _likeliest(list(bundle.traits), traits, _TRAIT_THRESHOLD, _MOST_TRAITS)
        # Opposite traits show in the same settings, so only the likelier of two is proposed.
        named = [name for place, name in enumerate(named) if bundle.traits[name].opposite not in named[:place]]
        topic = _likeliest(list(bundle.topics), topics, _TOPIC_THRESHOLD, 1)
        # The tagger can take a weekly hobby for a job. Where it is in doubt, the topic settles the life area.
        fitting = [area for area in AREAS for name in topic if area == bundle.topics[name]]
        least_chance = (
            _POSSIBLE_AREA if evidence.attribute != "none" or evidence.importance >= DECISIVE else _CONCEIVABLE_AREA
        )
        return replace(
            evidence,
            area=next((area for area in fitting if areas[AREAS.index(area)] >= least_chance), evidence.area),
            themes=(*(TRAIT + name for name in named), *(TOPIC + name for name in topic)),
            theme_chances={TRAIT + name: round(chances[name], 3) for name in named},
            triggers=tuple(_likeliest(bundle.situations, situations, _TRIGGER_SIMILARITY, 2)),
        )


def _attribute(chances: Floats, values: Sequence[Attribute]) -> Attribute:
    """One clause that gives a value is enough, whatever the others say. The first value is "none"."""
    likeliest = chances[:, 1:].max(axis=0)
    return values[1 + likeliest.argmax()] if likeliest.max() >= _SURE else "none"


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
