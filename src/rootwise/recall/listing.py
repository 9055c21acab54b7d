"""The results of a search: what recall ranks, as a plain list."""

from rootwise.nodes import AnyNode
from rootwise.recall.compose import ranked, valued
from rootwise.recall.index import Index
from rootwise.recall.query import Query
from rootwise.records import Source
from rootwise.results import Match
from rootwise.text.secrets import masked

# With no score above the first nothing matches, and a score below that part of the best is noise.
_LEAST_SCORE, _SHARE_OF_BEST = 1e-3, 1e-4
_FULL_POOL = 20


def listing(index: Index, query: Query, limit: int) -> list[Match]:
    ranking, _ = ranked(index, query, 2 * limit + _FULL_POOL)
    # Recall shows a leaf in the user's own words through its message. A search lists both.
    for span, value in ranking.passages.items():
        for leaf in index.leaves_in(span):
            if leaf.id in ranking.matches.near_leaves:
                ranking.credit(leaf.id, value * max(ranking.matches.near_leaves[leaf.id], 0.0), "")
    found = sorted(valued(index, query, ranking), key=lambda candidate: -candidate.value)[:limit]
    if not found or found[0].value < _LEAST_SCORE:
        return []
    return [_match(index, c.subject, c.value) for c in found if c.value >= _SHARE_OF_BEST * found[0].value]


def _match(index: Index, subject: AnyNode | Source, score: float) -> Match:
    if isinstance(subject, Source):
        outdated = bool(index.outdated_in(subject)) or index.repeats_a_wrong_fact(subject)
        return Match(subject.message_id, "message", index.masked_quote(subject), (subject,), score, outdated)
    outdated = subject.status == "superseded"
    return Match(subject.id, subject.level, masked(subject.text), index.tree.sources(subject), score, outdated)
