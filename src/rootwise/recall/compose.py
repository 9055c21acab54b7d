"""The read path: rank, activate root memories, value support paths, apply the user's wishes, and pack."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from rootwise.nodes import AnyNode, Leaf
from rootwise.recall.choices import choices
from rootwise.recall.excerpts import excerpt, expected_size, unshown
from rootwise.recall.index import Index
from rootwise.recall.instructions import applying
from rootwise.recall.lines import Line, node_line, passage_line, result_line, root_line
from rootwise.recall.off_limits import Topic, brought_up_by, topics_in
from rootwise.recall.pack import Candidate, pack
from rootwise.recall.paths import value_flat_nodes, value_paths
from rootwise.recall.query import Query, wording_of
from rootwise.recall.rank import MATCHES, Ranking, rank
from rootwise.recall.ratings import apply_ratings
from rootwise.recall.search import Matches
from rootwise.records import Message, Source
from rootwise.results import Context
from rootwise.roots.route import ALONE, WITH_LEAVES, Reach, ablated, activate

# From an index, a query, a budget and a way to count tokens, to a context.
Composer = Callable[[Index, Query, int, Callable[[str], int]], Context]

# In characters: what a line adds to its text, in a date or a speaker.
_NODE_FRAME, _PASSAGE_FRAME = 30, 20
# Values above that of any ranked line.
_INSTRUCTION, _ACTIVATED = 2e6, 1e6
_TOKENS_FOR_A_RULE = 300
_BY_THE_ROUTER = "activated by the router"


def recall(index: Index, query: Query, budget: int, count: Callable[[str], int]) -> Context:
    query = replace(query, route=ablated(query.route, query.without))
    ranking, refused = ranked(index, query, _enough_to_fill(budget))
    candidates = [*_instructions(index, query), *_activated(index, query, ranking.bearing, WITH_LEAVES, budget)]
    candidates += [*_choices(index, query, ranking), *valued(index, query, ranking)]
    return pack(index, _as_the_user_wishes(index, query, candidates, refused), budget, count)


def ahead_of(
    results: Sequence[Message], index: Index, query: Query, budget: int, count: Callable[[str], int]
) -> Context:
    """Instructions and the activated root memories, then another system's results in its own order."""
    ranking, refused = ranked(index, query, _enough_to_fill(budget))
    candidates = [*_instructions(index, query), *_activated(index, query, ranking.bearing, ALONE, budget)]
    candidates = _as_the_user_wishes(index, query, candidates, refused)
    for place, result in enumerate(results):
        candidates.append(_in_order(len(results) - place, result_line(index, result, query.now), MATCHES))
    return pack(index, candidates, budget, count)


def ranked(index: Index, query: Query, count: int) -> tuple[Ranking, set[str | Source]]:
    """The value of each node and passage, and those that the user has rated as no help for such a request."""
    ranking = rank(index, query, wording_of(index, query), count)
    if "paths" in query.without:
        value_flat_nodes(index.tree, ranking, query)
    elif "patterns" not in query.without:
        value_paths(index.tree, ranking, query.route, with_claims="claims" not in query.without)
    return ranking, apply_ratings(index, query, ranking)


def valued(index: Index, query: Query, ranking: Ranking) -> Iterator[Candidate]:
    for id_, value in ranking.nodes.items():
        if query.filter.allows(index, node := index.tree[id_]):
            yield node_candidate(index, node, value, query.now, ranking.reasons.get(id_, "is on a support path"))
    for span, value in ranking.passages.items():
        if query.filter.allows_span(index, span):
            line = partial(_excerpt_line, index, span, value, ranking.matches, query.now)
            yield Candidate(span, value, expected_size(index, span) + _PASSAGE_FRAME, line, MATCHES)


def node_candidate(index: Index, node: AnyNode, value: float, now: datetime, reason: str) -> Candidate:
    def line(shown: Sequence[Source]) -> Line | None:
        return _unless_shown(node_line(index, node, now), shown)

    return Candidate(node, value, len(node.text) + _NODE_FRAME, line, reason)


def _enough_to_fill(budget: int) -> int:
    return 20 + budget // 16


def _in_order(value: float, line: Line, reason: str) -> Candidate:
    """A candidate whose place depends on its value alone, however long it is."""
    return Candidate(line.subject, value, 1, partial(_unless_shown, line), reason)


def _unless_shown(line: Line, shown: Sequence[Source]) -> Line | None:
    # A model may have drawn several facts from one quote.
    if isinstance(line.subject, Leaf) and not line.subject.verbatim:
        return line
    covered = sum(min(a.end, b.end) - max(a.start, b.start) for a in line.quoted for b in shown if a.overlaps(b))
    return None if covered > len(line.shown) / 2 else line


def _excerpt_line(
    index: Index, span: Source, value: float, matches: Matches, now: datetime, shown: Sequence[Source]
) -> Line | None:
    same_message = [other for other in shown if other.message_id == span.message_id]
    left = unshown(index, excerpt(index, span, value, matches), same_message, matches)
    return passage_line(index, left, now) if left else None


def _instructions(index: Index, query: Query) -> Iterator[Candidate]:
    for place, leaf in enumerate(applying(index, query)):
        yield _in_order(
            _INSTRUCTION * (1 - place / 1000), node_line(index, leaf, query.now), "is a standing instruction"
        )


def _choices(index: Index, query: Query, ranking: Ranking) -> Iterator[Candidate]:
    """They come just ahead of the passage that led to them."""
    for value, option, reply in choices(index, ranking):
        if query.filter.allows_span(index, option) and query.filter.allows_span(index, reply):
            for span, mark in ((option, "[chosen] "), (reply, "")):
                line = partial(_unless_shown, passage_line(index, [span], query.now, mark))
                yield Candidate(span, value, _PASSAGE_FRAME, line, "is a choice that the user made")


def _activated(index: Index, query: Query, bearing: dict[str, float], reach: Reach, budget: int) -> Iterator[Candidate]:
    """Activated evidence goes ahead of what is ranked: in a model's order, or else each unit's first fact first."""
    picked = query.route.leaves or ()
    for order, activation in enumerate(activate(index.tree, query.route, bearing, reach, query.without)):
        # A rule may tell of facts outside the filter, so then the unit shows only its area.
        cited = [index.tree[id_] for id_ in activation.cites if id_ not in {leaf.id for leaf in activation.leaves}]
        inside = all(query.filter.allows(index, index.tree[id_]) for id_ in activation.cites)
        inside = inside and not any(any(brought_up_by(index, off_limits(index, query), fact)) for fact in cited)
        # A model's rule is as long as two facts, so a small budget shows it only for the most decisive units.
        room = not activation.cites or order < max(1, budget // _TOKENS_FOR_A_RULE)
        heading = root_line(activation, with_rule=inside and room and "rules" not in query.without)
        for depth, leaf in enumerate(activation.leaves):
            if query.filter.allows(index, leaf):
                line = heading if "evidence" in query.without else node_line(index, leaf, query.now, under=heading)
                place = picked.index(leaf.id) if leaf.id in picked else 20 * depth + order
                candidate = _in_order(_ACTIVATED * (1 - place / 1000), line, _BY_THE_ROUTER)
                yield replace(candidate, subject=leaf)


def off_limits(index: Index, query: Query) -> list[Topic]:
    return [topic for topic in topics_in(index) if query.filter.reaches(topic.request.scope)]


def _as_the_user_wishes(
    index: Index, query: Query, candidates: Sequence[Candidate], refused: set[str | Source]
) -> list[Candidate]:
    """Leaves out what was rated as no help, and what is off limits.

    A topic is let in if the request raises it, or if ignoring it could do harm. The user's request then comes too.
    """
    kept = [c for c in candidates if (c.subject if isinstance(c.subject, Source) else c.subject.id) not in refused]
    if not (topics := off_limits(index, query)):
        return kept
    raised = [topic for topic in topics if topic.is_raised_by(query.text, query.vector)]
    allowed, requests = [], {topic.request.id: topic.request for topic in raised}
    for candidate in kept:
        closed = [
            topic for topic in brought_up_by(index, topics, candidate.subject) if topic.request.id not in requests
        ]
        vital = (
            candidate.reason == _BY_THE_ROUTER and isinstance(candidate.subject, Leaf) and candidate.subject.decisive
        )
        if vital or not closed:
            allowed.append((candidate, closed))
    requests |= {topic.request.id: topic.request for _, closed in allowed for topic in closed}
    lines = [node_line(index, leaf, query.now) for leaf in requests.values()]
    beside = [_in_order(2 * _INSTRUCTION, line, "is the user's wish on this topic") for line in lines]
    return [*beside, *(candidate for candidate, _ in allowed)]
