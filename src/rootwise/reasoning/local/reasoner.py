"""The local judgements, behind the `Reasoner` protocol."""

from collections.abc import Sequence
from datetime import datetime
from typing import Final

from rootwise.config import Config
from rootwise.models.bundle import Bundle
from rootwise.reasoning.local.extract import Extractor
from rootwise.reasoning.local.infer import Inferrer
from rootwise.reasoning.local.relate import may_be_rivals, relations
from rootwise.reasoning.local.router import route_locally
from rootwise.reasoning.outline import outline
from rootwise.reasoning.protocol import (
    Case,
    Cluster,
    Evidence,
    Grounds,
    Inference,
    Judgement,
    Meter,
    Route,
    Turn,
    in_order,
)
from rootwise.records import Rule, TreeNode
from rootwise.results import Usage


class LocalReasoner:
    name: Final = "local"
    context_turns: Final = 1
    consolidate_after: Final = 1

    def __init__(self, bundle: Bundle, config: Config) -> None:
        self._bundle, self._config = bundle, config
        self._extractor, self._inferrer = Extractor(bundle, config), Inferrer(bundle, config)

    def extract(self, turns: Sequence[Turn], meter: Meter) -> list[list[Evidence]]:
        return self._extractor.extract(turns)

    def validate(self, cases: Sequence[Case], meter: Meter) -> list[Judgement]:
        pairs = {(case.leaf.id, rival.id): in_order(case.leaf, rival) for case in cases for rival in case.rivals}
        pairs = {ids: pair for ids, pair in pairs.items() if may_be_rivals(*pair)}
        judged = dict(zip(pairs, relations(self._bundle, list(pairs.values()), self._config), strict=True))
        return [
            Judgement(
                {rival.id: judged.get((case.leaf.id, rival.id), "adds") for rival in case.rivals},
                {p.id: self._inferrer.verdict(case.leaf, p.text, p.themes) for p in case.patterns},
            )
            for case in cases
        ]

    def name_patterns(self, clusters: Sequence[Cluster], meter: Meter) -> list[Inference]:
        return list(filter(None, map(self._inferrer.name_pattern, clusters)))

    def form_claims(self, patterns: Sequence[Grounds], known: Sequence[Grounds], meter: Meter) -> list[Inference]:
        outdated = {pattern.id for claim in known if claim.node.stale for pattern in claim.evidence}
        changed = [pattern for pattern in patterns if pattern.node.fresh or pattern.node.id in outdated]
        return list(filter(None, map(self._inferrer.form_claim, changed)))

    def distil(self, roots: Sequence[Grounds], meter: Meter) -> list[list[Rule]]:
        return [outline(leaf for leaf in root.evidence if leaf.active) for root in roots]

    def route(
        self,
        query: str,
        roots: Sequence[Grounds],
        claims: Sequence[TreeNode],
        now: datetime,
        meter: Meter,
        timeout: float | None,
    ) -> Route:
        return route_locally(self._bundle, query)

    def estimate(self, lengths: Sequence[int]) -> Usage:
        return Usage()

    def close(self) -> None:
        """The bundle is shared by the process, so there is nothing to release."""
