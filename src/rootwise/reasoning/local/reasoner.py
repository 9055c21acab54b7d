"""The local judgements, behind the `Reasoner` protocol."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Final

from rootwise.models.bundle import Bundle
from rootwise.nodes import Claim, Leaf, Rule
from rootwise.parallel import ahead, in_threads
from rootwise.reasoning.local.extract import Extractor
from rootwise.reasoning.local.infer import Inferrer
from rootwise.reasoning.local.play import PlayFilter
from rootwise.reasoning.local.relate import in_the_same_words, relation
from rootwise.reasoning.local.router import route_locally
from rootwise.reasoning.outline import outline
from rootwise.reasoning.protocol import (
    Case,
    ClaimWithPatterns,
    Cluster,
    Evidence,
    Judgement,
    Meter,
    PatternWithLeaves,
    Proposal,
    Relation,
    RootWithFacts,
    Route,
    Turn,
    in_order,
)
from rootwise.results import Usage


class LocalReasoner:
    name: Final = "local"
    instant: Final = True
    # Enough to see how a role-play began, or a turn that is plainly part of it.
    context_turns: Final = 8
    consolidate_after: Final = 1

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._extractor, self._inferrer = Extractor(bundle), Inferrer(bundle)

    def extract(self, turns: Sequence[Turn], meter: Meter) -> Iterator[list[Evidence]]:
        play = PlayFilter(self._bundle)
        return ahead(lambda turn: play.in_earnest(turn, self._extractor.leaves(turn)), turns)

    def validate(self, cases: Sequence[Case], meter: Meter) -> list[Judgement]:
        pairs = [(case, rival) for case in cases for rival in case.rivals]
        found = in_threads(lambda pair: self._relation(*pair), pairs)
        judged = {(case.leaf.id, rival.id): how for (case, rival), how in zip(pairs, found, strict=True)}
        return [
            Judgement(
                {rival.id: judged[case.leaf.id, rival.id] for rival in case.rivals},
                {p.id: self._inferrer.verdict(case.leaf, p.text, p.themes) for p in case.patterns},
            )
            for case in cases
        ]

    def _relation(self, case: Case, rival: Leaf) -> Relation:
        leaves = in_order(case.leaf, rival)
        earlier, later = (in_the_same_words(leaf, case.about) for leaf in leaves) if case.about else leaves
        return relation(self._bundle, earlier, later, case.history_size)

    def name_patterns(self, clusters: Sequence[Cluster], meter: Meter) -> list[Proposal]:
        return list(filter(None, map(self._inferrer.name_pattern, clusters)))

    def form_claims(
        self, patterns: Sequence[PatternWithLeaves], known: Sequence[ClaimWithPatterns], meter: Meter
    ) -> list[Proposal]:
        outdated = {pattern.id for claim in known if claim.node.needs_rewording for pattern in claim.evidence}
        changed = [pattern for pattern in patterns if pattern.node.unconsolidated or pattern.node.id in outdated]
        return list(filter(None, map(self._inferrer.form_claim, changed)))

    def distil(self, roots: Sequence[RootWithFacts], meter: Meter) -> list[list[Rule]]:
        return [outline(leaf for leaf in root.evidence if leaf.active) for root in roots]

    def route(
        self,
        query: str,
        roots: Sequence[RootWithFacts],
        claims: Sequence[Claim],
        now: datetime,
        meter: Meter,
        timeout: float | None,
    ) -> Route:
        return route_locally(self._bundle, query)

    def estimate(self, lengths: Sequence[int]) -> Usage:
        return Usage()

    def close(self) -> None:
        """The bundle is shared by the process, so there is nothing to release."""
