"""Words patterns and claims, and verifies each piece of evidence against the sentence. On thin evidence it abstains."""

from collections.abc import Sequence
from dataclasses import dataclass

from rootwise.models.bundle import Bundle
from rootwise.nodes import Leaf, Link
from rootwise.parallel import in_threads
from rootwise.reasoning.local.sentences import TOPIC, TRAIT, recurring_word, topic_claim, topic_pattern
from rootwise.reasoning.protocol import (
    CLAIM_OCCASIONS,
    PATTERN_OCCASIONS,
    STRONG,
    WEAK,
    Cluster,
    PatternWithLeaves,
    Proposal,
    Verdict,
)
from rootwise.text.phrases import mentions, shared_subjects

_SUPPORTS = 0.6
# For a trait both models give a probability, and their product is what counts.
_SUPPORTS_A_TRAIT, _LEAST_AGREEMENT = 0.3, 0.03
# A leaf counts against a trait only if it shows the opposite one this surely.
_CLEAR_OPPOSITE = 0.4
# What the second and third best pieces of evidence must sum to. One clear episode is no pattern.
_STARTING_SUPPORT = 0.15
# A pattern's links are weighted like a validated leaf's of middling similarity.
_CLUSTERED = 0.8


@dataclass(frozen=True)
class Inferrer:
    bundle: Bundle

    def verdict(self, leaf: Leaf, sentence: str, themes: Sequence[str]) -> Verdict:
        """`themes` are the pattern's own, and then its opposite."""
        if self._support(leaf, sentence, themes):
            return Verdict(STRONG, "")
        opposite = self.bundle.traits.get(themes[1].removeprefix(TRAIT)) if len(themes) > 1 else None
        if opposite and self._support(leaf, opposite.pattern, themes[1:]) >= _CLEAR_OPPOSITE:
            return Verdict(-WEAK, "points the other way")
        return Verdict(0.0, "")

    def name_pattern(self, cluster: Cluster) -> Proposal | None:
        if cluster.may_be_chance or (worded := self._wording(cluster)) is None:
            return None
        sentence, themes = worded
        chances = [leaf.theme_chances.get(cluster.theme or "", 1.0) for leaf in cluster.leaves]
        # Support is never above its chance, so this spares the judge the clusters that could not pass.
        if not cluster.pattern and not _enough_to_start(chances):
            return None
        supports = in_threads(lambda leaf: self._support(leaf, sentence, themes), cluster.leaves)
        links = tuple(Link(leaf.id, _CLUSTERED) for leaf, own in zip(cluster.leaves, supports, strict=True) if own)
        if not links or (not cluster.pattern and not _enough_to_start(supports)):
            return None
        return Proposal(sentence, "frequency", links, themes, cluster.pattern.id if cluster.pattern else None)

    def _support(self, leaf: Leaf, sentence: str, themes: Sequence[str]) -> float:
        """How surely the tagger and the pair judge agree that a leaf bears out a sentence, or 0 if they do not."""
        subject = recurring_word(sentence, themes) or sentence
        if not (themes[0] in leaf.themes if themes else mentions(leaf.text, subject)):
            return 0.0
        _, judged, _ = self.bundle.judge().verdict(leaf.text, sentence).tolist()
        if not themes or themes[0] not in leaf.theme_chances:
            return float(judged) if judged >= _SUPPORTS else 0.0
        agreed: float = judged * leaf.theme_chances[themes[0]]
        return agreed if judged >= _SUPPORTS_A_TRAIT and agreed >= _LEAST_AGREEMENT else 0.0

    def form_claim(self, supported: PatternWithLeaves) -> Proposal | None:
        pattern = supported.node
        theme, links = next(iter(pattern.themes), ""), (Link(pattern.id, STRONG),)
        if trait := self.bundle.traits.get(theme.removeprefix(TRAIT)):
            return Proposal(trait.claim, trait.kind, links, (theme,))
        topic = theme.removeprefix(TOPIC)
        if self.bundle.topics.get(topic) == "leisure" and len(supported.evidence) > CLAIM_OCCASIONS:
            return Proposal(topic_claim(topic), "identity", links, (theme,))
        return None

    def _wording(self, cluster: Cluster) -> tuple[str, tuple[str, ...]] | None:
        """The sentence and the themes of the pattern that a cluster may show."""
        theme = cluster.theme or ""
        if trait := self.bundle.traits.get(theme.removeprefix(TRAIT)):
            return trait.pattern, (theme, TRAIT + trait.opposite) if trait.opposite else (theme,)
        if theme.removeprefix(TOPIC) in self.bundle.topics:
            return topic_pattern(theme.removeprefix(TOPIC)), (theme,)
        if cluster.pattern:
            return (cluster.pattern.text, ()) if recurring_word(cluster.pattern.text, cluster.pattern.themes) else None
        # Notes by someone else share the user's own name, and do not show what the user talks about.
        subject = (
            None if cluster.mixed else self._subject([leaf.text for leaf in cluster.leaves if leaf.stated_by_user])
        )
        return (topic_pattern(subject), ()) if subject else None

    def _subject(self, texts: Sequence[str]) -> str | None:
        """Outside the catalogue, the user's own word for what the texts share: the one nearest to their meaning."""
        if not (subjects := shared_subjects(texts, PATTERN_OCCASIONS)):
            return None
        encoder = self.bundle.encoder
        return subjects[int((encoder.embed(subjects) @ encoder.embed(texts).mean(axis=0)).argmax())]


def _enough_to_start(supports: Sequence[float]) -> bool:
    """Faint hints may add to a pattern, but only clearer evidence starts one."""
    return sum(sorted(supports)[-PATTERN_OCCASIONS:-1]) >= _STARTING_SUPPORT
