"""Applies the user's ratings to a request like the ones that they rated."""

from collections.abc import Iterator

from rootwise.nodes import AnyNode
from rootwise.recall.index import Index
from rootwise.recall.query import Query
from rootwise.recall.rank import Ranking
from rootwise.records import Rating, Source
from rootwise.vectors import from_bytes

# The similarity from which two requests count as alike, and the value of what was helpful for a like request.
_ALIKE, _HELPFUL = 0.35, 0.5


def apply_ratings(index: Index, query: Query, ranking: Ranking) -> set[str | Source]:
    """Raises what was helpful. Returns the ids and spans that are to be left out. The nearest rating decides."""
    alike = sorted(
        (
            (similarity, message_id, rating)
            for message_id, ratings in index.ratings.items()
            for rating in ratings
            if (similarity := float(from_bytes(rating.request) @ query.router_vector)) >= _ALIKE
        ),
        key=lambda rated: rated[0],
    )
    verdicts = {
        subject if isinstance(subject, Source) else subject.id: rating.helpful
        for _, message_id, rating in alike
        for subject in _rated(index, message_id, rating)
    }
    for subject, helpful in verdicts.items():
        if helpful and isinstance(subject, Source):
            ranking.passages[subject] = max(ranking.passages.get(subject, 0.0), _HELPFUL)
        elif helpful and isinstance(subject, str):
            ranking.credit(subject, _HELPFUL, "was rated helpful for a request like this")
    return {subject for subject, helpful in verdicts.items() if not helpful}


def _rated(index: Index, message_id: str, rating: Rating) -> Iterator[AnyNode | Source]:
    """Words are rated wherever they stand, so a rating holds however a rebuild cuts the leaves."""
    if rating.node_id:
        if (node := index.tree.nodes.get(rating.node_id)) and node.active:
            yield node
        return
    span = index.messages[message_id].source(rating.start, rating.end)
    leaves = index.leaves_in(span)
    yield from (index.tree.current(leaf) if rating.helpful else leaf for leaf in leaves)
    if not rating.helpful or not leaves:
        passages = (index.corpus.entries[row].span for row in index.corpus.rows_of(message_id))
        yield from (passage for passage in passages if passage.overlaps(span))
