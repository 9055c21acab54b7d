"""Cuts a passage down to the sentences that a query is about, less any words that the context already shows."""

from collections.abc import Sequence
from dataclasses import replace

from rootwise.recall.index import Index
from rootwise.recall.search import Matches
from rootwise.records import Source
from rootwise.text.spans import sentences
from rootwise.text.terms import term_number, terms

# A passage is shown whole if its message is this short, or if it is this likely to be needed.
_SHORT, _LIKELY = 500, 0.05
# A sentence's weight is its share of the query's terms, plus these for a leaf in it and for that leaf's similarity.
_LEAF_WEIGHT, _SIMILARITY_WEIGHT = 0.1, 1.0
_SHARE_OF_BEST, _USUAL_SHARE = 0.4, 0.6


def expected_size(index: Index, span: Source) -> int:
    size = span.end - span.start
    return round(size * _USUAL_SHARE) if _may_be_cut(index, span) else size


def _may_be_cut(index: Index, span: Source) -> bool:
    return len(index.messages[span.message_id].content) > _SHORT and span.end - span.start > _SHORT / 2


def excerpt(index: Index, span: Source, value: float, matches: Matches) -> list[Source]:
    if not _may_be_cut(index, span) or value >= _LIKELY:
        return [span]
    parts = [replace(span, start=span.start + a, end=span.start + b) for a, b in sentences(index.quote(span))]
    leaves, whole_query = index.leaves_in(span), sum(matches.rarities.values()) or 1

    def weight(part: Source) -> float:
        shared = sum(matches.rarities.get(term_number(term), 0.0) for term in set(terms(index.quote(part))))
        near = [matches.near_leaves.get(leaf.id, 0.0) for leaf in leaves if any(map(part.overlaps, leaf.sources))]
        return shared / whole_query + (_LEAF_WEIGHT + _SIMILARITY_WEIGHT * max(near) if near else 0.0)

    weights = list(map(weight, parts))
    kept: list[Source] = []
    for place, part in enumerate(parts):
        if weights[place] >= _SHARE_OF_BEST * max(weights):
            follows = kept and kept[-1].end == parts[place - 1].end
            kept.append(replace(part, start=kept.pop().start) if follows else part)
    return kept


def unshown(index: Index, spans: Sequence[Source], shown: Sequence[Source], matches: Matches) -> list[Source]:
    """What is left of the spans. The rest of one that is partly shown must be most of it, or hold a query term."""
    left = list(spans)
    for gone in shown:
        parts = [(span, part) for span in left for part in _around(span, gone)]
        left = [part for span, part in parts if part == span or _still_matters(index, span, part, matches)]
    return left


def _still_matters(index: Index, span: Source, part: Source, matches: Matches) -> bool:
    most_of_it = 2 * (part.end - part.start) >= span.end - span.start
    return most_of_it or any(term_number(term) in matches.rarities for term in terms(index.quote(part)))


def _around(span: Source, gone: Source) -> list[Source]:
    if not span.overlaps(gone):
        return [span]
    sides = replace(span, end=gone.start), replace(span, start=gone.end)
    return [side for side in sides if side.start < side.end]
