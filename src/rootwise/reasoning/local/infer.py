"""Words patterns and claims, and verifies each piece of evidence against the sentence. On thin evidence it abstains."""

from collections.abc import Sequence
from dataclasses import dataclass

from rootwise.models.bundle import Bundle
from rootwise.nodes import Leaf, Link
from rootwise.parallel import in_threads
from rootwise.reasoning.local.sentences import TALKS_ABOUT, TOPIC, TRAIT, topic_claim, topic_pattern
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

_SUPPORTS, _OPPOSES = 0.7, 0.95
# A pattern's links are weighted like a validated leaf's of middling similarity.
_CLUSTERED = 0.8


@dataclass(frozen=True)
class Inferrer:
    bundle: Bundle

    def verdict(self, leaf: Leaf, sentence: str, themes: Sequence[str]) -> Verdict:
        """The tagger and the pair judge must agree. `themes` are the pattern's own, and then its opposite."""
        if themes:
            proposed, opposed = themes[0] in leaf.themes, not set(themes[1:]).isdisjoint(leaf.themes[:1])
        else:
            proposed, opposed = mentions(leaf.text, sentence.removeprefix(TALKS_ABOUT)), False
        if proposed or opposed:
            _, supports, opposes = self.bundle.judge().verdict(leaf.text, sentence)
            if proposed and supports >= _SUPPORTS:
                return Verdict(STRONG, "")
            if opposed and opposes >= _OPPOSES:
                return Verdict(-WEAK, "points the other way")
        return Verdict(0.0, "")

    def name_pattern(self, cluster: Cluster) -> Proposal | None:
        if (worded := self._wording(cluster)) is None:
            return None
        sentence, themes = worded
        verdicts = in_threads(lambda leaf: self.verdict(leaf, sentence, themes), cluster.leaves)
        judged = zip(cluster.leaves, verdicts, strict=True)
        links = tuple(Link(leaf.id, _CLUSTERED) for leaf, verdict in judged if verdict.score > 0)
        if not links:
            return None
        return Proposal(sentence, "frequency", links, themes, cluster.pattern.id if cluster.pattern else None)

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
            return (cluster.pattern.text, ()) if cluster.pattern.text.startswith(TALKS_ABOUT) else None
        subject = None if cluster.mixed else self._subject([leaf.text for leaf in cluster.leaves])
        return (topic_pattern(subject), ()) if subject else None

    def _subject(self, texts: Sequence[str]) -> str | None:
        """Outside the catalogue, the user's own word for what the texts share: the one nearest to their meaning."""
        if not (subjects := shared_subjects(texts, PATTERN_OCCASIONS)):
            return None
        encoder = self.bundle.encoder
        return subjects[int((encoder.embed(subjects) @ encoder.embed(texts).mean(axis=0)).argmax())]
