"""The local judgements, behind the `Reasoner` protocol."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from rootwise.config import Config
from rootwise.embedding import minilm
from rootwise.reasoning.local.extract import extract
from rootwise.reasoning.local.infer import form_claim, name_pattern
from rootwise.reasoning.local.router import route_locally
from rootwise.reasoning.local.validate import validate
from rootwise.reasoning.outline import outline
from rootwise.reasoning.protocol import Case, Cluster, Evidence, Grounds, Inference, Judgement, Meter, Route, Turn
from rootwise.records import Rule, TreeNode
from rootwise.results import Usage


@dataclass(frozen=True)
class LocalReasoner:
    config: Config

    name: Final = "local"
    context_turns: Final = 0
    consolidate_after: Final = 1

    def extract(self, turns: Sequence[Turn], meter: Meter) -> list[list[Evidence]]:
        return extract([turn.message for turn in turns], self.config)

    def validate(self, cases: Sequence[Case], meter: Meter) -> list[Judgement]:
        return validate(cases, self.config)

    def name_patterns(self, clusters: Sequence[Cluster], meter: Meter) -> list[Inference]:
        return list(filter(None, map(name_pattern, clusters)))

    def form_claims(self, patterns: Sequence[Grounds], known: Sequence[Grounds], meter: Meter) -> list[Inference]:
        outdated = {pattern.id for claim in known if claim.node.stale for pattern in claim.evidence}
        changed = [pattern for pattern in patterns if pattern.node.fresh or pattern.node.id in outdated]
        return list(filter(None, (form_claim(pattern, self.config) for pattern in changed)))

    def distil(self, roots: Sequence[Grounds], meter: Meter) -> list[list[Rule]]:
        return [outline(leaf for leaf in root.evidence if leaf.active) for root in roots]

    def route(
        self, query: str, roots: Sequence[Grounds], claims: Sequence[TreeNode], meter: Meter, timeout: float | None
    ) -> Route:
        return route_locally(query, minilm().embed([query])[0])

    def estimate(self, lengths: Sequence[int]) -> Usage:
        return Usage()

    def close(self) -> None:
        """The encoder is shared by the process, so there is nothing to release."""
