"""The write path: from messages to leaves in their places."""

from collections.abc import Iterable, Sequence
from itertools import count

from rootwise.errors import ModelError
from rootwise.nodes import Leaf, Pattern
from rootwise.reasoning.protocol import Case, Evidence, Judgement, Relation, Turn
from rootwise.text.secrets import holds_secret
from rootwise.text.terms import words
from rootwise.tree.attach import attach, candidate_patterns
from rootwise.tree.confidence import reweigh
from rootwise.tree.context import ReasoningContext
from rootwise.tree.graph import Tree
from rootwise.tree.leaves import make_leaf, with_its_people
from rootwise.tree.people import People
from rootwise.tree.rivals import find_rivals, merge_repeat, settle_rivals

Extracted = tuple[Turn, Sequence[Evidence] | ModelError]


def write(tree: Tree, extracted: Sequence[Extracted], context: ReasoningContext) -> dict[str, ModelError]:
    """Validate each new leaf against its rivals and candidate patterns, then merge, supersede and attach.

    Returns the messages that could not be judged. They leave no trace in the tree.
    """
    leaves, failed = _new_leaves(tree, extracted, context)
    if not leaves:
        return failed
    patterns = tree.active(Pattern)
    people = {scope: _people(tree, scope, leaves) for scope in {leaf.scope for leaf in leaves}}
    cases = [
        Case(leaf, rivals, candidate_patterns(leaf, patterns), size, people[leaf.scope].subject_of(leaf))
        for size, leaf, rivals in zip(count(len(tree.leaf_ids)), leaves, find_rivals(tree, leaves, people))
    ]
    judged = list(zip(cases, context.reasoner.validate(cases, context.meter), strict=True))
    failed |= {case.leaf.sources[0].message_id: result for case, result in judged if isinstance(result, ModelError)}
    # For each new leaf, the id under which it stands in the tree: its own, or that of the leaf which it repeats.
    placed: dict[str, str] = {}
    for case, judgement in judged:
        if isinstance(judgement, Judgement) and case.leaf.sources[0].message_id not in failed:
            placed[case.leaf.id] = _place(tree, case, judgement, placed).id
    return failed


def _new_leaves(
    tree: Tree, extracted: Sequence[Extracted], context: ReasoningContext
) -> tuple[list[Leaf], dict[str, ModelError]]:
    leaves: dict[str, Leaf] = {}
    failed = {}
    for turn, found in extracted:
        message = turn.message
        if isinstance(found, ModelError):
            failed[message.id] = found
            continue
        # A message is read again after a forget, and what it still supports must not come twice.
        taken = [source for leaf in tree.quoting(message.id) for source in leaf.sources]
        for evidence in found:
            leaf = with_its_people(make_leaf(message, evidence), turn, _people(tree, message.scope, leaves.values()))
            secret = holds_secret(leaf.text) or holds_secret(message.content[slice(*evidence.span)])
            if not secret and not any(leaf.sources[0].overlaps(source) for source in taken):
                leaves[leaf.id] = leaf
    return context.encoder.nodes(sorted(leaves.values(), key=lambda leaf: leaf.as_of)), failed


def _people(tree: Tree, scope: str | None, new: Iterable[Leaf]) -> People:
    return tree.people(scope).including(pair for leaf in new if leaf.scope in (None, scope) for pair in leaf.introduces)


def _place(tree: Tree, case: Case, judgement: Judgement, placed: dict[str, str]) -> Leaf:
    said = words(case.leaf.text)
    identical: dict[str, Relation] = {rival.id: "repeats" for rival in case.rivals if words(rival.text) == said}
    judged = judgement.relations | identical
    relations = {placed.get(id_, id_): how for id_, how in judged.items() if placed.get(id_, id_) in tree.nodes}
    twin = merge_repeat(tree, case.leaf, relations)
    leaf = twin or reweigh(tree, tree.put(case.leaf))
    settle_rivals(tree, leaf.id, relations)
    if twin is None:
        attach(tree, tree.latest(leaf), case.patterns, judgement.verdicts)
    return leaf
