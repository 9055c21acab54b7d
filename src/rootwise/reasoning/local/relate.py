"""Judges how a later leaf stands to an earlier one. In doubt, both facts stay."""

from msgspec.structs import replace

from rootwise.models.bundle import Bundle
from rootwise.models.encoder import DIMENSIONS
from rootwise.nodes import Leaf, Someone
from rootwise.reasoning.protocol import Relation
from rootwise.text.language import (
    is_negative,
    is_second_thought,
    may_be_english,
    speaks_only_of_listener,
)
from rootwise.text.phrases import names_in
from rootwise.text.relations import by_relation
from rootwise.text.terms import terms
from rootwise.vectors import Floats, from_bytes

# The probability that a repeat and a conflict need.
_REPEAT, _CONFLICT = 0.7, 0.7
# The odds that a change needs: so many, and one more for each leaf in the history, up to a long one.
_LEAST_ODDS, _LONG_HISTORY = 4, 300
# How much surer it must be when an unclear or minor remark would retire a decisive fact.
_CAUTION = 40
_MOST_JUNK = 0.4
# Past a short history, the similarity that a pair needs, and that it needs if both leaves are minor.
_SHORT_HISTORY, _RELATED, _CLOSE = 20, 0.35, 0.55
# There it also needs this probability of a change from the small maps, and more if the two are not alike.
_HINT, _STRONG_HINT = 0.25, 0.6
# Below this importance, one minor remark does not retire another.
_WORTH_UPDATING = 0.4


def _vector(leaf: Leaf) -> Floats:
    """By the bundle's own encoder, whichever embedder the store uses."""
    return from_bytes(leaf.router_vectors)[:DIMENSIONS]


def similarity(one: Leaf, other: Leaf) -> float:
    return float(_vector(one) @ _vector(other))


def same_attribute(one: Leaf, other: Leaf) -> bool:
    return one.attribute == other.attribute != "none"


def relation(bundle: Bundle, earlier: Leaf, later: Leaf, history_size: int = 0) -> Relation:
    """How the later leaf stands to the earlier, which was picked from so many leaves."""
    one_message = earlier.sources[0].message_id == later.sources[0].message_id
    if (one_message and not is_second_thought(later.text)) or not may_be_english(earlier.text):
        return "adds"
    # The nearest of many leaves often looks like a change by chance, so a longer history needs more.
    length = min(max(history_size, 1), _LONG_HISTORY)
    may_repeat, may_change = _loses_nothing(earlier.text, later.text), _may_change(bundle, earlier, later, length)
    if not may_repeat and not may_change:
        return "adds"
    _, repeats, conflicts, replaces = bundle.judge().relation(earlier.text, later.text)
    odds = _LEAST_ODDS + length
    if earlier.decisive and not later.worth_showing and not _may_settle(earlier, later):
        odds *= _CAUTION
    if may_change and replaces >= odds * (1 - replaces) and not _may_be_junk(bundle, later):
        return "replaces"
    if may_repeat and repeats >= _REPEAT:
        return "repeats"
    return "conflicts" if conflicts >= _CONFLICT else "adds"


def in_the_same_words(leaf: Leaf, someone: Someone) -> Leaf:
    """The judge cannot know that "Priya" and "she" are "my sister", so it reads the last in place of the others."""
    return replace(leaf, text=by_relation(leaf.text, *someone, by_pronoun=leaf.subject == someone.label))


def restates(bundle: Bundle, leaf: Leaf, wrong: Leaf, correction: Leaf) -> bool:
    """Whether a leaf that mentions a wrong fact rests on it: it says the same, or the correction speaks against it."""
    judge = bundle.judge()
    adds, repeats, _, _ = judge.relation(leaf.text, correction.text)
    return bool(adds + repeats < 0.5 or judge.relation(leaf.text, wrong.text)[1] >= _REPEAT)


def _may_change(bundle: Bundle, earlier: Leaf, later: Leaf, history_size: int) -> bool:
    """A cheap first look, which spares the judge most pairs."""
    if same_attribute(earlier, later):
        return True
    if not _are_related(earlier, later, history_size):
        return False
    if history_size < _SHORT_HISTORY:
        return True
    least = _HINT if similarity(earlier, later) >= _RELATED else _STRONG_HINT
    return bundle.maps().change(_vector(earlier), _vector(later), later.text) >= least


def _are_related(earlier: Leaf, later: Leaf, history_size: int) -> bool:
    # An anecdote stays true whatever happens later.
    if earlier.kind == "event" and not earlier.worth_showing and earlier.attribute == "none":
        return False
    if history_size < _SHORT_HISTORY:
        return True
    if earlier.attribute != "none":
        return later.worth_showing or similarity(earlier, later) >= _RELATED
    if earlier.worth_showing or later.worth_showing:
        return similarity(earlier, later) >= _RELATED
    return earlier.importance >= _WORTH_UPDATING and similarity(earlier, later) >= _CLOSE


def _may_settle(earlier: Leaf, later: Leaf) -> bool:
    """Whether passing news can end the fact. A new licence ends "I can't drive", but a good day ends no illness."""
    same_matter = similarity(earlier, later) >= _RELATED or same_attribute(earlier, later)
    return same_matter and earlier.area != "health"


def _may_be_junk(bundle: Bundle, leaf: Leaf) -> bool:
    [(tagged, _, _)] = bundle.tagger().read(leaf.text, [(0, len(leaf.text))])["grade"]
    junk = bool(tagged >= _MOST_JUNK) and bundle.reviewer().read(leaf.text).worth.junk >= _MOST_JUNK
    return junk or (leaf.kind != "instruction" and speaks_only_of_listener(leaf.text))


def _loses_nothing(kept: str, merged: str) -> bool:
    """A merged leaf keeps one wording, so a repeat may bring few words of its own, and no name, number or denial."""
    own, known = set(terms(merged)), set(terms(kept))
    if not known.issuperset([*terms(" ".join(names_in(merged))), *filter(str.isdigit, own)]):
        return False
    return len(own - known) <= 2 and not own.isdisjoint(known) and is_negative(kept) == is_negative(merged)
