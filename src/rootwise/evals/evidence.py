"""Evidence recall: the share of a question's gold that a context really shows. It needs no model."""

from collections import Counter
from collections.abc import Sequence
from statistics import mean

from rootwise.evals.cases import Gold
from rootwise.evals.systems import Shown
from rootwise.text.terms import words


def evidence_recall(gold: Sequence[Gold], shown: Sequence[Shown]) -> float | None:
    """Gold is shown when items that cite it hold half its words, or when a model's leaf does cite it."""
    return mean(_is_shown(piece, shown) for piece in gold) if gold else None


def _is_shown(gold: Gold, shown: Sequence[Shown]) -> bool:
    citing = [item for item in shown if item.turns & gold.turns]
    if not citing or gold.text is None or any(item.reworded for item in citing):
        return bool(citing)
    wanted, present = words(gold.text), Counter(word for item in citing for word in words(item.text))
    return 2 * (Counter(wanted) & present).total() >= len(wanted)
