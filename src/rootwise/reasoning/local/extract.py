"""Tags the clauses that disclose something. A leaf is always the user's own words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rootwise.models.bundle import Bundle
from rootwise.models.reviewer import Worth
from rootwise.models.tagger import NOTE
from rootwise.nodes import DECISIVE, SOMEONE_ELSE, THE_USER
from rootwise.reasoning.local.cut import Cut, Cutter, Reading, gives_a_name
from rootwise.reasoning.local.sentences import TOPIC, TRAIT
from rootwise.reasoning.protocol import Evidence, Turn
from rootwise.records import AREAS, SECOND_HAND, Attribute, Span
from rootwise.text.language import speaks_only_of_listener, stands_alone
from rootwise.text.spans import clauses
from rootwise.vectors import Floats, best

# A flag or an attribute is set only at this probability.
_SURE, _SURE_INSTRUCTION = 0.6, 0.7
# The probability at which a trait is proposed, and the similarity at which a topic is.
_TRAIT_THRESHOLD, _TOPIC_THRESHOLD = 0.03, 0.45
# How sure the reviewer must be that a leaf is worth showing, that it is decisive, and that it is an instruction.
_WORTH_SHOWING, _MAY_BE_DECISIVE, _MAY_BE_INSTRUCTION = 0.85, 0.5, 0.3
# A leaf is decisive only if the tagger also gives it this weight. Any other must be this short to be shown.
_WEIGHTY, _LONGEST_LINE = 0.6, 140
# From this weight by the tagger, an illness or injury that passes still counts as decisive.
_SERIOUS = 0.7
# The reviewer's share in a leaf's importance.
_REVIEWED = 0.5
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
        cut = Cut(slice(None), (0, len(text)), self.bundle.reviewer().read(text))
        return self._tagged(text, cut, self.bundle.tagger().read(text, spans), "correction")

    def leaves(self, turn: Turn) -> list[Evidence]:
        text, origin = turn.message.content, turn.message.origin
        if not (spans := clauses(text)):
            return []
        reading = read(self.bundle, turn, spans)
        cuts = Cutter(self.bundle, text, spans, reading).cuts(origin)
        return [self._tagged(text, cut, reading, origin) for cut in cuts]

    def _tagged(self, text: str, cut: Cut, reading: Reading, origin: str) -> Evidence:
        """A leaf of several clauses takes its tags mostly from those that disclose the most."""
        rows, span, (worth, areas, traits) = cut
        lasting, certain = reading["grade"][rows, 2], origin in ("reported", "correction")
        shares = (lasting + 0.01) / (lasting + 0.01).sum()
        chances = {name: shares @ own[rows] for name, own in reading.items()}
        agreed_areas = np.sqrt(chances["area"] * areas)
        chances["area"] = agreed_areas / agreed_areas.sum()
        values = self.bundle.tagger().outputs

        def likeliest(output: str) -> Any:
            return values[output][chances[output].argmax()]

        def if_sure(output: str, otherwise: object) -> Any:
            return likeliest(output) if chances[output].max() >= _SURE else otherwise

        weight = float((reading["weight"][rows] @ [0.0, 0.5, 1.0])[lasting >= lasting.max() / 2].max())
        words, tagged = text[slice(*span)], weight * float(lasting.max())
        # That a broken wrist will pass does not make it matter less while it lasts.
        if tagged >= _SERIOUS and likeliest("area") == "health":
            worth = worth._replace(passing=0.0, decisive=worth.decisive + worth.passing)
        # A false instruction would be in every context, or would hide a topic from all of them.
        instruction = values["kind"].index("instruction")
        doubted = worth.instruction < _MAY_BE_INSTRUCTION and not certain
        if chances["kind"][instruction] < _SURE_INSTRUCTION or doubted or origin == "imported":
            chances["kind"][instruction] = 0
        kind = likeliest("kind")
        always_shown = certain or kind == "instruction" or gives_a_name(self.bundle, reading, rows, words)
        evidence = Evidence(
            text=words,
            span=span,
            kind=kind,
            area=likeliest("area"),
            importance=min(1.0, weight if certain else _importance(tagged, worth)),
            worth_showing=always_shown or _is_worth_showing(words, origin, tagged, worth),
            emotion=if_sure("emotion", "none"),
            attribute=_attribute(reading["attribute"][rows], values["attribute"]),
            subject=SOMEONE_ELSE if if_sure("other", False) else THE_USER,
            applies=likeliest("applies"),
            passing=likeliest("passing"),
            verbatim=True,
        )
        return self._with_themes(evidence, reading["trait"][rows, :-1].max(axis=0), traits, chances["area"])

    def _with_themes(self, evidence: Evidence, traits: Floats, reviewed: Floats, areas: Floats) -> Evidence:
        """Themes only propose patterns, which the pair judge then verifies."""
        bundle = self.bundle
        vectors = bundle.encoder.embed([evidence.text])
        [topics] = bundle.maps().topic_similarities(vectors)
        [situations] = bundle.maps().situation_similarities(vectors)
        # The tagger says whether it shows any trait. On which one, the three models err in different ways.
        agreed = np.cbrt(traits * bundle.maps().traits(vectors)[0] * reviewed)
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


def _importance(tagged: float, worth: Worth) -> float:
    reviewed = worth.useful / 2 + worth.decisive + worth.instruction
    return (1 - _REVIEWED) * tagged + _REVIEWED * reviewed


def _is_worth_showing(text: str, origin: str, tagged: float, worth: Worth) -> bool:
    """Whether a profile or a root memory may show the leaf, which they do without its message."""
    decisive = worth.decisive if tagged >= _WEIGHTY else 0.0
    # Missing an allergy costs more than showing it in awkward words.
    if decisive >= _MAY_BE_DECISIVE and not speaks_only_of_listener(text):
        return True
    plain = origin == "imported" or (len(text) <= _LONGEST_LINE and stands_alone(text))
    return plain and worth.useful + decisive >= _WORTH_SHOWING


def _attribute(chances: Floats, values: Sequence[Attribute]) -> Attribute:
    """One clause that gives a value is enough, whatever the others say. The first value is "none"."""
    likeliest = chances[:, 1:].max(axis=0)
    return values[1 + likeliest.argmax()] if likeliest.max() >= _SURE else "none"


def _likeliest(names: Sequence[str], scores: Floats, least: float, most: int) -> list[str]:
    return [names[column] for column in best(scores, most) if scores[column] >= least]
