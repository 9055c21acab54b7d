"""The read path: rank, activate root memories, value support paths, and pack."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from rootwise.config import Config
from rootwise.recall.index import Index
from rootwise.recall.pack import Offer, pack
from rootwise.recall.paths import value_flat_nodes, value_paths
from rootwise.recall.rank import MATCHES, Query, rank
from rootwise.recall.render import Line, node_line, passage_line, result_line, root_line
from rootwise.records import Message, Source, TreeNode
from rootwise.results import Context
from rootwise.roots.route import ablated, activate

Composer = Callable[[Index, Query, int, Callable[[str], int], Config], Context]

# In characters: what a line adds to its text, in a date or a speaker.
_NODE_FRAME, _PASSAGE_FRAME = 30, 20
_FIRST = 1e6


def recall(index: Index, query: Query, budget: int, count: Callable[[str], int], config: Config) -> Context:
    query = replace(query, route=ablated(query.route, config))
    ranking = rank(index, query, 20 + budget // 16, config)
    if "paths" in config.without:
        value_flat_nodes(index.tree, ranking, query)
    elif "patterns" not in config.without:
        value_paths(index.tree, ranking, query.route, with_claims="claims" not in config.without)
    offers = list(_root_offers(index, query, ranking.bearing, config, alone=False))
    for id_, value in ranking.nodes.items():
        if query.scope.allows(index, node := index.tree[id_]):
            offers.append(node_offer(node, value, query.now, ranking.reasons.get(id_, "is on a support path")))
    for span, value in ranking.passages.items():
        if query.scope.allows_span(index, span):
            offers.append(
                Offer(value, span.end - span.start + _PASSAGE_FRAME, partial(_passage_lines, index, span), MATCHES)
            )
    return pack(index, offers, budget, count, config)


def ahead_of(
    results: Sequence[Message], index: Index, query: Query, budget: int, count: Callable[[str], int], config: Config
) -> Context:
    """The activated root memories, then another system's results in its own order."""
    bearing = rank(index, query, 20 + budget // 16, config).bearing
    offers = list(_root_offers(index, query, bearing, config, alone=True))
    for place, result in enumerate(results):
        offers.append(Offer(len(results) - place, 1, partial(list, [result_line(index, result, query.now)]), MATCHES))
    return pack(index, offers, budget, count, config)


def node_offer(node: TreeNode, value: float, now: datetime, reason: str) -> Offer:
    return Offer(value, len(node.text) + _NODE_FRAME, lambda: [node_line(node, now)], reason)


def _passage_lines(index: Index, span: Source) -> list[Line]:
    return [passage_line(index, span)]


def _root_offers(index: Index, query: Query, bearing: dict[str, float], config: Config, alone: bool) -> Iterator[Offer]:
    """Activated evidence goes ahead of all else: each unit's first fact, then each one's second, and so on."""
    for order, activation in enumerate(activate(index.tree, query.route, bearing, config, alone)):
        # A rule may tell of facts outside the scope, so then the unit shows only its area.
        inside = all(query.scope.allows(index, index.tree[id_]) for id_ in activation.cites)
        heading = root_line(activation, with_rule=inside and "rules" not in config.without)
        for depth, leaf in enumerate(activation.leaves):
            if query.scope.allows(index, leaf):
                lines = [heading, node_line(leaf, query.now, under=heading)][: 2 - ("evidence" in config.without)]
                yield Offer(
                    _FIRST * (1 - (20 * depth + order) / 1000), 1, partial(list, lines), "activated by the router"
                )
