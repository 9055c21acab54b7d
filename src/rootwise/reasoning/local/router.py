"""Routes a query with no model call."""

from rootwise.models.bundle import Bundle
from rootwise.reasoning.protocol import Route
from rootwise.text.language import may_be_english
from rootwise.text.questions import is_only_keywords, is_small_talk


def route_locally(bundle: Bundle, query: str) -> Route:
    """The share of each level is the chance that the query is of its type."""
    if (is_only_keywords(query) and not is_small_talk(query)) or not may_be_english(query):
        return Route(facts=0.8, advice=0.2, character=0.0)
    fact, request, character, _ = bundle.maps().query_type(query, bundle.encoder.embed([query])[0]).tolist()
    return Route(fact, request, character)
