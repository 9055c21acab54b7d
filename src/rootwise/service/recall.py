"""Routes a query, falling back to the local router, and composes its context."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from rootwise.config import Config
from rootwise.contract.messages import parse_query
from rootwise.contract.requests import Ask, Narrowed, Profile, Recall, Search
from rootwise.contract.values import moment
from rootwise.embedding import Embedder, embed
from rootwise.errors import InputError, ModelError
from rootwise.models.bundle import Bundle
from rootwise.nodes import Claim, RootMemory
from rootwise.reasoning.local.router import route_locally
from rootwise.reasoning.protocol import Answerer, Meter, Reasoner, RootWithFacts, Route
from rootwise.recall import compose
from rootwise.recall.filters import Filter
from rootwise.recall.index import Index
from rootwise.recall.listing import listing
from rootwise.recall.profile import profile
from rootwise.recall.query import Query
from rootwise.results import Answer, Context, Match
from rootwise.roots.distil import with_evidence
from rootwise.runtime.users import Users
from rootwise.text.dates import utc_offset
from rootwise.text.questions import without_anchor

_CLAIMS_SHOWN = 30
# Of a long query, this many characters are kept from each end, where its point usually is.
_QUERY_ENDS = 500
# People do not name themselves when they ask for help, so a query with a speaker's name is likely one of fact.
_FACTS_SHARE_WHEN_NAMED = 0.7


@dataclass(frozen=True)
class Retriever:
    """`router` is the reasoner that routes queries, or None for the local router."""

    users: Users
    bundle: Bundle
    embedder: Embedder
    router: Reasoner | None
    count_tokens: Callable[[str], int]
    config: Config

    def recall(self, request: Recall, composer: compose.Composer = compose.recall) -> Context:
        query, meter, warning = self._locally_routed(request), Meter(), None
        with self.users.index(request.user_id) as index:
            topic = index.corpus.without_speakers(query.text)
            if topic != query.text:
                query = replace(
                    query, route=replace(query.route, facts=max(query.route.facts, _FACTS_SHARE_WHEN_NAMED))
                )
            roots, claims = self._for_the_router(index, query.filter)
            if self.embedder is self.bundle.encoder and not roots and not claims:
                return composer(index, self._with_vector(query, topic), request.budget, self.count_tokens)
        # The rest may wait on a network, so the index is let go and read again. A forget in the meantime then holds.
        query = self._with_vector(query, topic)
        if self.router and (roots or claims):
            try:
                route = self.router.route(query.text, roots, claims, query.now, meter, request.timeout)
                query = replace(query, route=route)
            except ModelError as error:
                warning = f"The local router stood in for the model: {error}"
        with self.users.index(request.user_id) as index:
            context = composer(index, query, request.budget, self.count_tokens)
        return replace(context, degraded=warning is not None, warning=warning, usage=meter.usage)

    def profile(self, request: Profile) -> Context:
        with self.users.index(request.user_id) as index:
            return profile(index, _filter(request), request.present(), request.budget, self.count_tokens)

    def search(self, request: Search) -> list[Match]:
        query = self._locally_routed(request)
        with self.users.index(request.user_id) as index:
            topic = index.corpus.without_speakers(query.text)
        query = replace(self._with_vector(query, topic), route=Route(facts=1.0, advice=0.0, character=0.0))
        with self.users.index(request.user_id) as index:
            return listing(index, query, request.limit)

    def _locally_routed(self, request: Recall | Search) -> Query:
        text = parse_query(request.query, self.config)
        if len(text) > 2 * _QUERY_ENDS:
            text = f"{text[:_QUERY_ENDS]} {text[-_QUERY_ENDS:]}"
        [vector], route = embed(self.bundle.encoder, [text]), route_locally(self.bundle, text)
        offset = utc_offset(request.now) or None
        return Query(text, vector, vector, route, _filter(request), request.present(), self.config.without, offset)

    def _with_vector(self, query: Query, topic: str) -> Query:
        return replace(query, vector=embed(self.embedder, [without_anchor(topic)])[0])

    def _for_the_router(self, index: Index, narrowing: Filter) -> tuple[list[RootWithFacts], list[Claim]]:
        if self.router is None or "router" in self.config.without:
            return [], []
        tree = index.tree
        units = [root for root in tree.active(RootMemory) if narrowing.reaches(root.scope)]
        roots = [with_evidence(tree, root) for root in units if root.area not in narrowing.exclude_areas]
        claims = [c for c in tree.active(Claim) if not c.needs_rewording and narrowing.allows(index, c)]
        return roots, sorted(claims, key=lambda claim: -claim.confidence)[:_CLAIMS_SHOWN]


def ask(request: Ask, retriever: Retriever, reasoner: Reasoner) -> Answer:
    text, now = parse_query(request.query, retriever.config), request.present()
    if not isinstance(reasoner, Answerer):
        raise InputError("ask needs a model: pass llm= to Memory, or --llm to the command.", code="model_needed")
    context = retriever.recall(
        Recall(text, user_id=request.user_id, budget=request.budget, now=now, scope=request.scope)
    )
    meter = Meter(context.usage)
    answer, citations = reasoner.answer(text, context, now, meter)
    return Answer(answer, citations, context, meter.usage)


def _filter(request: Narrowed[Any]) -> Filter:
    return Filter(
        since=moment(request.since, "since"),
        until=moment(request.until, "until"),
        where=request.where or {},
        exclude_session=request.exclude_session,
        exclude_areas=frozenset(request.exclude_areas or ()),
        scope=request.scope,
    )
