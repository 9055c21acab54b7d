"""The read path: rank, activate root memories, value support paths, and pack."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from rootwise.nodes import AnyNode
from rootwise.recall.index import Index
from rootwise.recall.pack import Candidate, pack
from rootwise.recall.paths import value_flat_nodes, value_paths
from rootwise.recall.rank import MATCHES, Query, rank
from rootwise.recall.render import Line, node_line, passage_line, result_line, root_line
from rootwise.records import Message, Source
from rootwise.results import Context
from rootwise.roots.route import ALONE, WITH_LEAVES, Reach, ablated, activate

# From an index, a query, a budget and a way to count tokens, to a context.
Composer = Callable[[Index, Query, int, Callable[[str], int]], Context]

# In characters: what a line adds to its text, in a date or a speaker.
_NODE_FRAME, _PASSAGE_FRAME = 30, 20
# A value above that of any ranked line.
_FIRST = 1e6


def recall(index: Index, query: Query, budget: int, count: Callable[[str], int]) -> Context:
    query = replace(query, route=ablated(query.route, query.without))
    ranking = rank(index, query, _enough_to_fill(budget))
    if "paths" in query.without:
        value_flat_nodes(index.tree, ranking, query)
    elif "patterns" not in query.without:
        value_paths(index.tree, ranking, query.route, with_claims="claims" not in query.without)
    candidates = list(_root_candidates(index, query, ranking.bearing, WITH_LEAVES))
    for id_, value in ranking.nodes.items():
        if query.filter.allows(index, node := index.tree[id_]):
            candidates.append(node_candidate(node, value, query.now, ranking.reasons.get(id_, "is on a support path")))
    for span, value in ranking.passages.items():
        if query.filter.allows_span(index, span):
            size = span.end - span.start + _PASSAGE_FRAME
            candidates.append(Candidate(value, size, partial(_passage_lines, index, span), MATCHES))
    return pack(index, candidates, budget, count)


def ahead_of(
    results: Sequence[Message], index: Index, query: Query, budget: int, count: Callable[[str], int]
) -> Context:
    """The activated root memories, then another system's results in its own order."""
    bearing = rank(index, query, _enough_to_fill(budget)).bearing
    candidates = list(_root_candidates(index, query, bearing, ALONE))
    for place, result in enumerate(results):
        candidates.append(_in_order(len(results) - place, [result_line(index, result, query.now)], MATCHES))
    return pack(index, candidates, budget, count)


def node_candidate(node: AnyNode, value: float, now: datetime, reason: str) -> Candidate:
    return Candidate(value, len(node.text) + _NODE_FRAME, lambda: [node_line(node, now)], reason)


def _enough_to_fill(budget: int) -> int:
    return 20 + budget // 16


def _in_order(value: float, lines: list[Line], reason: str) -> Candidate:
    """A candidate whose place depends on its value alone, however long it is."""
    return Candidate(value, 1, lambda: lines, reason)


def _passage_lines(index: Index, span: Source) -> list[Line]:
    return [passage_line(index, span)]


def _root_candidates(index: Index, query: Query, bearing: dict[str, float], reach: Reach) -> Iterator[Candidate]:
    """Activated evidence goes ahead of all else: each unit's first fact, then each one's second, and so on."""
    for order, activation in enumerate(activate(index.tree, query.route, bearing, reach, query.without)):
        # A rule may tell of facts outside the filter, so then the unit shows only its area.
        inside = all(query.filter.allows(index, index.tree[id_]) for id_ in activation.cites)
        heading = root_line(activation, with_rule=inside and "rules" not in query.without)
        for depth, leaf in enumerate(activation.leaves):
            if query.filter.allows(index, leaf):
                lines = [heading]
                if "evidence" not in query.without:
                    lines.append(node_line(leaf, query.now, under=heading))
                yield _in_order(_FIRST * (1 - (20 * depth + order) / 1000), lines, "activated by the router")
