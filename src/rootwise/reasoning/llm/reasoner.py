"""The model's judgements, behind the `Reasoner` protocol: how each task's work is cut into batches."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Final, TypeVar

from pydantic_ai.models import Model

from rootwise.config import Config
from rootwise.errors import ModelError
from rootwise.models.bundle import Bundle
from rootwise.nodes import Claim, Rule
from rootwise.reasoning.llm import answer, claims, distil, extract, patterns, route, validate
from rootwise.reasoning.llm.client import Client, in_batches
from rootwise.reasoning.llm.replies import BadReply
from rootwise.reasoning.local.extract import Extractor
from rootwise.reasoning.local.second_opinion import SecondOpinion, worth_comparing
from rootwise.reasoning.protocol import (
    REPLIED_TO,
    Case,
    ClaimWithPatterns,
    Cluster,
    Evidence,
    Judgement,
    Meter,
    PatternWithLeaves,
    Proposal,
    RootWithFacts,
    Route,
    Turn,
)
from rootwise.results import Context, Item, Usage

Result = TypeVar("Result")

# What one call may hold besides extraction: cases to validate, and leaves to find patterns in or to distil.
_CASES, _CLUSTERED_LEAVES, _DISTILLED_LEAVES = 25, 120, 60


class ModelReasoner:
    name: Final = "model"
    instant: Final = False
    context_turns: Final = REPLIED_TO

    def __init__(self, model: Model, bundle: Bundle, config: Config, *, owns_model: bool) -> None:
        self._client, self._config, self._owns_model = Client(model, config), config, owns_model
        self._check = SecondOpinion(Extractor(bundle))
        self.consolidate_after = config.model_consolidate_after

    def close(self) -> None:
        self._client.close(model_too=self._owns_model)

    def extract(self, turns: Sequence[Turn], meter: Meter) -> list[list[Evidence] | ModelError]:
        config = self._config
        pieces = [piece for turn in turns for piece in extract.pieces(turn, config.model_batch_chars // 3)]
        # What a model reads in one scope must not find its way into the wording of another's leaves.
        batches = [
            batch
            for scope in dict.fromkeys(turn.message.scope for turn in turns)
            for own in [[piece for piece in pieces if piece.turn.message.scope == scope]]
            for batch in in_batches(own, config.model_batch_messages, lambda p: len(p.text), config.model_batch_chars)
        ]
        found: dict[str, list[Evidence]] = {turn.message.id: [] for turn in turns}
        failed: dict[str, ModelError] = {}
        for batch, result in self._client.each(batches, partial(extract.plan, check=self._check, meter=meter), meter):
            if isinstance(result, BadReply):
                failed[batch[0].turn.message.id] = result
            else:
                for message_id, evidence in result:
                    found[message_id].append(evidence)
        return [failed.get(id_, evidence) for id_, evidence in found.items()]

    def validate(self, cases: Sequence[Case], meter: Meter) -> list[Judgement | ModelError]:
        cases = [replace(c, rivals=tuple(r for r in c.rivals if worth_comparing(c.leaf, r))) for c in cases]
        batches = in_batches((case for case in cases if case.rivals or case.patterns), _CASES, lambda _: 0, 0)
        judged: dict[str, Judgement | ModelError] = {}
        for batch, result in self._client.each(batches, partial(validate.plan, meter=meter), meter):
            for index, case in enumerate(batch):
                judged[case.leaf.id] = result if isinstance(result, BadReply) else result[index]
        return [judged.get(case.leaf.id, Judgement()) for case in cases]

    def name_patterns(self, clusters: Sequence[Cluster], meter: Meter) -> list[Proposal]:
        batches = in_batches(clusters, _CLUSTERED_LEAVES, lambda cluster: len(cluster.leaves), _CLUSTERED_LEAVES)
        outcomes = self._client.each(batches, partial(patterns.plan, meter=meter), meter)
        return [inference for found in _usable(outcomes, meter) for inference in found]

    def form_claims(
        self, patterns: Sequence[PatternWithLeaves], known: Sequence[ClaimWithPatterns], meter: Meter
    ) -> list[Proposal]:
        outcomes = self._client.each([patterns], partial(claims.plan, claims=known, meter=meter), meter)
        return [inference for found in _usable(outcomes, meter) for inference in found]

    def distil(self, roots: Sequence[RootWithFacts], meter: Meter) -> list[Sequence[Rule]]:
        batches = in_batches(roots, len(roots), lambda root: len(root.evidence), _DISTILLED_LEAVES)
        outcomes = self._client.each(batches, partial(distil.plan, meter=meter), meter)
        _usable(outcomes, meter)
        return [
            root.node.rules if isinstance(result, BadReply) else result[index]
            for batch, result in outcomes
            for index, root in enumerate(batch)
        ]

    def route(
        self,
        query: str,
        roots: Sequence[RootWithFacts],
        claims: Sequence[Claim],
        now: datetime,
        meter: Meter,
        timeout: float | None,
    ) -> Route:
        task = route.plan(query, roots, claims, now, meter)
        return self._client.once(task, meter, timeout or self._config.model_route_timeout)

    def answer(self, query: str, context: Context, now: datetime, meter: Meter) -> tuple[str, tuple[Item, ...]]:
        outcomes = self._client.each([[query]], lambda _: answer.plan(query, context, now, meter), meter)
        return _usable(outcomes, meter)[0]

    def estimate(self, lengths: Sequence[int]) -> Usage:
        """Assumes one leaf for each message, and one consolidation for each hundred."""
        config, count = self._config, len(lengths)
        reading = max(count / config.model_batch_messages, sum(lengths) / config.model_batch_chars)
        calls = math.ceil(reading) + math.ceil(count / _CASES) + 4 * math.ceil(count / 100)
        return Usage(calls, 700 * calls + sum(lengths) // 3 + 200 * count, 180 * count)


def _usable(outcomes: Sequence[tuple[object, Result | BadReply]], meter: Meter) -> list[Result]:
    """The results, less the few that the model cannot handle. If it can handle none, the work stays pending."""
    results = [result for _, result in outcomes if not isinstance(result, BadReply)]
    if outcomes and not results:
        raise ModelError(f"The model gave no usable reply: {outcomes[0][1]}")
    meter.dropped += len(outcomes) - len(results)
    return results
