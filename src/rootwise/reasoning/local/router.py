"""Routes a query with no model call."""

from rootwise.reasoning.local import features
from rootwise.reasoning.local.heads import heads
from rootwise.reasoning.protocol import Route
from rootwise.vectors import Floats


def route_locally(query: str, cue: Floats) -> Route:
    """The share of each level is the chance that the query is of its type. `cue` is the query's MiniLM vector."""
    if not features.is_english(query):
        return Route(facts=0.8, advice=0.2, character=0.0)
    fact, request, character, _ = heads().classify("query", [features.statement(query, cue)])["type"][0].tolist()
    return Route(fact, request, character)
