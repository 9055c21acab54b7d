"""The write path: from messages to leaves in their places."""

from collections.abc import Sequence

from rootwise.errors import ModelError
from rootwise.reasoning.protocol import Case, Judgement, Relation, Turn
from rootwise.records import TreeNode
from rootwise.text.safety import holds_secret
from rootwise.text.terms import words
from rootwise.tree.attach import attach, candidate_patterns
from rootwise.tree.confidence import reweigh
from rootwise.tree.graph import Tree
from rootwise.tree.judges import Judges
from rootwise.tree.leaves import make_leaf
from rootwise.tree.rivals import find_rivals, merge_repeat, settle_rivals


def write(tree: Tree, turns: Sequence[Turn], judges: Judges) -> dict[str, ModelError]:
    """Extract leaves, validate each against its rivals and candidate patterns, then merge, supersede and attach.

    Returns the messages that could not be judged. They leave no trace in the tree.
    """
    failed: dict[str, ModelError] = {}
    leaves = _extract(tree, turns, judges, failed)
    if not leaves:
        return failed
    config, patterns = judges.config, tree.active("pattern")
    cases = [
        Case(leaf, rivals, candidate_patterns(leaf, patterns, config))
        for leaf, rivals in zip(leaves, find_rivals(tree, leaves, config), strict=True)
    ]
    judged = list(zip(cases, judges.reasoner.validate(cases, judges.meter), strict=True))
    failed |= {case.leaf.sources[0].message_id: result for case, result in judged if isinstance(result, ModelError)}
    merged: dict[str, str] = {}
    for case, judgement in judged:
        if isinstance(judgement, Judgement) and case.leaf.sources[0].message_id not in failed:
            merged[case.leaf.id] = _place(tree, case, judgement, merged, judges).id
    return failed


def _extract(tree: Tree, turns: Sequence[Turn], judges: Judges, failed: dict[str, ModelError]) -> list[TreeNode]:
    leaves = {}
    for turn, found in zip(turns, judges.reasoner.extract(turns, judges.meter) if turns else [], strict=True):
        message = turn.message
        if isinstance(found, ModelError):
            failed[message.id] = found
            continue
        # A message is read again after a forget, and what it still supports must not come twice.
        taken = [source for leaf in tree.find("message", message.id) for source in leaf.sources]
        for evidence in found:
            leaf = make_leaf(message, evidence, judges.config)
            secret = holds_secret(leaf.text) or holds_secret(message.content[slice(*evidence.span)])
            if not secret and not any(leaf.sources[0].overlaps(source) for source in taken):
                leaves[leaf.id] = leaf
    return judges.encode(sorted(leaves.values(), key=lambda leaf: leaf.as_of))


def _place(tree: Tree, case: Case, judgement: Judgement, merged: dict[str, str], judges: Judges) -> TreeNode:
    said = words(case.leaf.text)
    identical: dict[str, Relation] = {rival.id: "repeats" for rival in case.rivals if words(rival.text) == said}
    judged = judgement.relations | identical
    relations = {merged.get(id_, id_): how for id_, how in judged.items() if merged.get(id_, id_) in tree.nodes}
    twin = merge_repeat(tree, case.leaf, relations, judges.config)
    leaf = twin or reweigh(tree, tree.put(case.leaf).id, judges.config)
    settle_rivals(tree, leaf.id, relations, judges.config)
    if twin is None:
        attach(tree, tree[leaf.id], judgement.verdicts, judges.config)
    return leaf
