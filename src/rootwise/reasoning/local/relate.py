"""Judges how a later leaf stands to an earlier one. In doubt, both facts stay."""

from collections.abc import Sequence

from rootwise.models.bundle import Bundle
from rootwise.models.encoder import DIMENSIONS
from rootwise.nodes import Leaf
from rootwise.parallel import in_threads
from rootwise.reasoning.protocol import Relation
from rootwise.text.language import is_negative, is_second_thought, may_be_english
from rootwise.text.terms import terms
from rootwise.vectors import from_bytes

# The probability that each relation needs.
_REPLACE, _REPEAT, _CONFLICT = 0.75, 0.7, 0.7
# The similarity at which two leaves may be one fact, may be rivals, and may be rivals within a life area.
_TWINS, _CLOSE, _CLOSE_IN_AREA = 0.7, 0.45, 0.25


def similarity(one: Leaf, other: Leaf) -> float:
    """By the bundle's own encoder, whichever embedder the store uses."""
    return float(from_bytes(one.router_vectors)[:DIMENSIONS] @ from_bytes(other.router_vectors)[:DIMENSIONS])


def may_be_rivals(earlier: Leaf, later: Leaf) -> bool:
    """A cheap first look, since most leaves that are somewhat alike have nothing to do with each other."""
    alike = similarity(earlier, later)
    if alike >= _TWINS or (earlier.attribute != "none" and earlier.attribute == later.attribute):
        return True
    if earlier.area == later.area:
        return earlier.attribute != "none" or alike >= _CLOSE_IN_AREA
    return alike >= _CLOSE


def relations(bundle: Bundle, pairs: Sequence[tuple[Leaf, Leaf]]) -> list[Relation]:
    """How the later leaf of each pair stands to the earlier."""
    return in_threads(lambda pair: _relation(bundle, *pair), pairs)


def _relation(bundle: Bundle, earlier: Leaf, later: Leaf) -> Relation:
    one_message = earlier.sources[0].message_id == later.sources[0].message_id
    if (one_message and not is_second_thought(later.text)) or not may_be_english(earlier.text):
        return "adds"
    _, repeats, conflicts, replaces = bundle.judge().relation(earlier.text, later.text)
    if replaces >= _REPLACE:
        return "replaces"
    if repeats >= _REPEAT and _loses_nothing(earlier.text, later.text):
        return "repeats"
    return "conflicts" if conflicts >= _CONFLICT else "adds"


def _loses_nothing(kept: str, merged: str) -> bool:
    """A merged leaf keeps one wording, so a repeat may bring next to no words of its own, and never a denial."""
    return len(set(terms(merged)) - set(terms(kept))) <= 2 and is_negative(kept) == is_negative(merged)
