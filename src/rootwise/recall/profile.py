"""Who the person is: the basics, limits and standing instructions first, and then what they are like."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from rootwise.nodes import THE_USER, Claim, Leaf, Pattern
from rootwise.reasoning.local.sentences import recurring_word
from rootwise.recall.compose import node_candidate
from rootwise.recall.filters import Filter
from rootwise.recall.index import Index
from rootwise.recall.instructions import is_sure
from rootwise.recall.off_limits import brought_up_by, topics_in
from rootwise.recall.pack import pack
from rootwise.records import Attribute
from rootwise.results import Context
from rootwise.text.language import opens_with_a_request, stands_alone
from rootwise.vectors import from_bytes, stack

_Shown = Leaf | Pattern | Claim
# In the order shown, each with the most lines that it gets.
_BASICS: dict[Attribute, int] = {"name": 1, "age": 1, "home": 1, "job": 2, "school": 2, "partner": 1, "household": 3}
_OTHER_LINES = 4
_LEAST_IMPORTANCE = 0.4
# The areas of life in which a missed fact can do harm.
_BODILY = ("health", "food")
# In tokens, so that no more lines are chosen than could fit.
_SHORTEST_LINE = 5
# Two lines as alike as this say much the same.
_ALIKE = 0.7


def profile(index: Index, narrowing: Filter, now: datetime, budget: int, count: Callable[[str], int]) -> Context:
    tree = index.tree
    groups: list[tuple[Sequence[_Shown], int]] = []
    groups += _leaf_groups([leaf for leaf in tree.active(Leaf) if not leaf.is_over(now)])
    # A claim speaks for its patterns.
    patterns = [pattern for pattern in tree.active(Pattern) if not tree.parents(pattern.id, Claim)]
    # A place or a thing that keeps coming up is mostly the subject of one project, and not part of who someone is.
    patterns = [pattern for pattern in patterns if not recurring_word(pattern.text, pattern.themes)]
    groups += [(_surest_first(tree.active(Claim)), _OTHER_LINES), (_surest_first(patterns), _OTHER_LINES)]
    shown: list[_Shown] = []
    topics = [topic for topic in topics_in(index) if narrowing.reaches(topic.request.scope)]
    for group, most in groups:
        room = len(shown) + most
        for node in group:
            if len(shown) >= min(room, budget // _SHORTEST_LINE):
                break
            if narrowing.allows(index, node) and not _said_already(node, shown):
                requests = [topic.request for topic in brought_up_by(index, topics, node)]
                # What is off limits stays out, unless ignoring it could do harm. Then the user's request comes too.
                if not requests or _guards_against_harm(node):
                    shown += [*(request for request in requests if request not in shown), node]
    candidates = [
        node_candidate(index, node, len(shown) - place, now, "describes the person") for place, node in enumerate(shown)
    ]
    return pack(index, [replace(candidate, size=1) for candidate in candidates], budget, count)


def _leaf_groups(leaves: Sequence[Leaf]) -> Iterator[tuple[list[Leaf], int]]:
    """The candidates for each part of the profile, best first, and how many of them may be shown."""
    # What will pass by itself says who someone is only if it matters greatly while it lasts.
    leaves = [leaf for leaf in leaves if leaf.worth_showing and (leaf.expected_end is None or leaf.decisive)]
    leaves = [leaf for leaf in leaves if not _may_be_part_of_a_task(leaf) and not _is_slight(leaf)]
    latest = sorted(leaves, key=lambda leaf: leaf.as_of, reverse=True)
    leaves = sorted(latest, key=lambda leaf: -leaf.importance * leaf.confidence)
    for attribute, most in _BASICS.items():
        yield [leaf for leaf in latest if leaf.attribute == attribute], most
    # Nothing that could make an answer harmful or unwanted is cut for being one of many.
    yield [leaf for leaf in leaves if _guards_against_harm(leaf)], len(leaves)
    yield (
        [leaf for leaf in leaves if leaf.kind == "instruction" and leaf.applies != "avoid" and is_sure(leaf)],
        len(leaves),
    )
    lasting = [leaf for leaf in leaves if leaf.kind in ("state", "role", "boundary") and leaf.attribute not in _BASICS]
    yield lasting, _OTHER_LINES
    for kind in ("preference", "goal"):
        yield [leaf for leaf in leaves if leaf.kind == kind and leaf.subject == THE_USER], _OTHER_LINES


def _may_be_part_of_a_task(leaf: Leaf) -> bool:
    """The tagger can take a firm order or a question for a hard limit. Only a matter of health gets that benefit."""
    if not leaf.verbatim or not leaf.stated_by_user or leaf.kind == "instruction":
        return False
    if leaf.attribute != "none":
        return leaf.text.endswith("?")
    asks = leaf.text.endswith(("?", ",")) or opens_with_a_request(leaf.text)
    return leaf.area not in _BODILY and (asks or not stands_alone(leaf.text))


def _is_slight(leaf: Leaf) -> bool:
    """The tagger's importance includes its doubt. A name or an age belongs in a profile however little it decides."""
    return leaf.verbatim and leaf.importance < _LEAST_IMPORTANCE and leaf.attribute not in ("name", "age")


def _guards_against_harm(node: _Shown) -> bool:
    if not isinstance(node, Leaf) or node.kind == "instruction":
        return False
    return node.decisive and (node.kind == "boundary" or node.area in _BODILY)


def _surest_first(inferences: Sequence[Pattern | Claim]) -> list[Pattern | Claim]:
    return sorted((node for node in inferences if not node.needs_rewording), key=lambda node: -node.confidence)


def _said_already(node: _Shown, shown: Sequence[_Shown]) -> bool:
    # Two allergies are worded alike, and both must be there.
    if isinstance(node, Leaf) and (node.decisive or node.kind == "instruction"):
        return any(other.text == node.text for other in shown)
    others = [other.vector for other in shown if other.level == node.level]
    return bool(others) and bool((stack(others) @ from_bytes(node.vector)).max() >= _ALIKE)
