"""Routes a query, falling back to the local router, and composes its context."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from rootwise.embedding import embed
from rootwise.engine.workspace import Workspace
from rootwise.errors import InputError, ModelError
from rootwise.reasoning.local.router import route_locally
from rootwise.reasoning.protocol import Answerer, Grounds, Meter
from rootwise.recall import compose, profile
from rootwise.recall.index import Index
from rootwise.recall.rank import Query
from rootwise.recall.scope import Scope
from rootwise.records import TreeNode
from rootwise.results import Answer, Context
from rootwise.roots.distil import grounds
from rootwise.text.tokens import estimate_tokens

_CLAIMS_SHOWN = 30
_QUERY_ENDS = 500
_NAMED_FACTS = 0.7


class Retriever:
    def __init__(self, space: Workspace, count_tokens: Callable[[str], int] | None, *, model_routes: bool) -> None:
        self.space, self.count_tokens, self.model_routes = space, count_tokens or estimate_tokens, model_routes

    def recall(
        self,
        user_id: str,
        text: str,
        budget: int,
        scope: Scope,
        now: datetime,
        timeout: float | None,
        composer: compose.Composer = compose.recall,
    ) -> Context:
        space, meter, warning = self.space, Meter(), None
        # The point of a long message is at its start or its end.
        text = text if len(text) <= 2 * _QUERY_ENDS else f"{text[:_QUERY_ENDS]} {text[-_QUERY_ENDS:]}"
        [cue] = embed(space.bundle.encoder, [text])
        route = route_locally(space.bundle, text)
        with space.index(user_id) as index:
            topic = index.corpus.without_speakers(text)
            roots, claims = _for_router(index, scope) if self.model_routes else ([], [])
        if topic != text:
            # People do not name themselves when they ask for help, so this asks about what someone said.
            route = replace(route, facts=max(route.facts, _NAMED_FACTS))
        [vector] = embed(space.encoder.embedder, [topic])
        if (roots or claims) and "router" not in space.config.without:
            try:
                route = space.reasoner.route(text, roots, claims, now, meter, timeout)
            except ModelError as error:
                warning = f"The local router stood in for the model: {error}"
        # The index is read after the model's call, so that a forget during the call holds.
        with space.index(user_id) as index:
            query = Query(text, vector, cue, route, scope, now)
            context = composer(index, query, budget, self.count_tokens, space.config)
        return replace(context, degraded=warning is not None, warning=warning, usage=meter.usage)

    def ask(self, user_id: str, text: str, budget: int, now: datetime) -> Answer:
        if not isinstance(self.space.reasoner, Answerer):
            raise InputError("ask needs a model: pass llm= to Memory, or --llm to the command.")
        context = self.recall(user_id, text, budget, Scope(), now, None)
        meter = Meter(context.usage)
        answer, citations = self.space.reasoner.answer(text, context, now, meter)
        return Answer(answer, citations, context, meter.usage)

    def profile(self, user_id: str, budget: int, scope: Scope, now: datetime) -> Context:
        with self.space.index(user_id) as index:
            return profile.profile(index, scope, now, budget, self.count_tokens, self.space.config)


def _for_router(index: Index, scope: Scope) -> tuple[list[Grounds], list[TreeNode]]:
    tree = index.tree
    roots = [grounds(tree, root) for root in tree.active("root_memory") if root.area not in scope.exclude_areas]
    claims = [claim for claim in tree.active("claim") if not claim.stale and scope.allows(index, claim)]
    return roots, sorted(claims, key=lambda claim: -claim.confidence)[:_CLAIMS_SHOWN]
