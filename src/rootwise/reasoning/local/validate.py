"""Judges a new leaf against its rivals and candidate patterns. In doubt, both facts stay."""

from collections.abc import Sequence

import numpy as np

from rootwise.config import Config
from rootwise.embedding import DIMENSIONS
from rootwise.reasoning.local import features
from rootwise.reasoning.local.heads import heads
from rootwise.reasoning.protocol import STRONG, WEAK, Case, Judgement, Relation, Verdict, in_order
from rootwise.records import TreeNode
from rootwise.text.terms import terms
from rootwise.vectors import Floats, from_bytes

_CONFLICT = 0.7


def cue(leaf: TreeNode) -> Floats:
    return from_bytes(leaf.cues)[:DIMENSIONS]


def validate(cases: Sequence[Case], config: Config) -> list[Judgement]:
    judged = iter(relations([in_order(case.leaf, rival) for case in cases for rival in case.rivals], config))
    return [
        Judgement(
            {rival.id: next(judged) for rival in case.rivals},
            {pattern.id: verdict(case.leaf, pattern.themes) for pattern in case.patterns},
        )
        for case in cases
    ]


def surely_unrelated(one: TreeNode, other: TreeNode, relation: Relation) -> bool:
    """A second opinion before a model merges or retires a leaf: whether the two have too little in common."""
    if relation not in ("repeats", "replaces") or not features.is_english(one.text + " " + other.text):
        return False
    similarity = float(cue(one) @ cue(other))
    if relation == "repeats":
        return similarity < 0.55
    return similarity < 0.3 and (one.attribute == "none" or one.attribute != other.attribute)


def verdict(leaf: TreeNode, themes: Sequence[str]) -> Verdict:
    """`themes` are a pattern's: its own, then its opposite."""
    if themes and themes[0] in leaf.themes:
        second_guess = (
            leaf.themes.index(themes[0]) > 0 and leaf.themes[0].partition(":")[0] == themes[0].partition(":")[0]
        )
        return Verdict(WEAK if second_guess else STRONG, "")
    if not set(themes[1:]).isdisjoint(leaf.themes):
        return Verdict(-WEAK, "points the other way")
    return Verdict(0.0, "")


def relations(pairs: Sequence[tuple[TreeNode, TreeNode]], config: Config) -> list[Relation]:
    """How the later leaf of each pair stands to the earlier."""
    if not pairs:
        return []
    leaves = {leaf.id: leaf for both in pairs for leaf in both}
    vectors = {id_: cue(leaf) for id_, leaf in leaves.items()}
    statements = [features.statement(leaf.text, vectors[id_]) for id_, leaf in leaves.items()]
    attributes = dict(zip(leaves, heads().classify("attribute", statements)["attribute"], strict=True))
    examples = [
        features.pair(old.text, new.text, (vectors[old.id], vectors[new.id]), (attributes[old.id], attributes[new.id]))
        for old, new in pairs
    ]
    chances = heads().classify("relation", examples)["relation"]
    return [_decide(old, new, own, config) for (old, new), own in zip(pairs, chances, strict=True)]


def _decide(old: TreeNode, new: TreeNode, chances: np.ndarray, config: Config) -> Relation:
    _, repeats, conflicts, replaces = chances
    if not features.is_english(old.text):
        return "adds"
    if replaces >= config.replace_threshold:
        return "replaces"
    # A merged leaf keeps one wording, so a repeat may bring next to no words of its own.
    if repeats >= config.repeat_threshold and len(set(terms(new.text)) - set(terms(old.text))) <= 2:
        return "repeats"
    return "conflicts" if conflicts >= _CONFLICT else "adds"
