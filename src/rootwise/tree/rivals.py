"""Leaf against leaf: repeats merge, changes supersede, and conflicts count against the earlier."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from rootwise.config import Config
from rootwise.reasoning.protocol import Relation, in_order
from rootwise.records import Link, TreeNode
from rootwise.tree.confidence import reweigh
from rootwise.tree.graph import Tree
from rootwise.vectors import Floats, best, stack

_RECENT = 200


def find_rivals(tree: Tree, batch: Sequence[TreeNode], config: Config) -> list[tuple[TreeNode, ...]]:
    """For each new leaf, the nearest leaves in the tree or earlier in the batch, and basic facts that it may end."""
    vectors = stack([leaf.vector for leaf in batch])
    count = config.rival_leaves
    found = []
    for index, (leaf, vector) in enumerate(zip(batch, vectors, strict=True)):
        near = [(s, tree[tree.leaf_ids[row]]) for s, row in _top(tree.leaf_vectors.similarities(vector), config)]
        near += [(s, batch[row]) for s, row in _top(vectors[:index] @ vector, config)]
        near.sort(key=lambda pair: -pair[0])
        rivals = [rival for _, rival in near if _can_meet(leaf, rival)][:count]
        if not leaf.verbatim:
            # A model reads languages and paraphrases that the encoder does not, so it also gets the area's latest.
            latest = [*(tree[id_] for id_ in tree.leaf_ids[-_RECENT:]), *batch[:index]]
            rivals += [old for old in latest if old.area == leaf.area and old.kind != "event" and old.active][-2:]
        # "I retired" ends a job without naming one, or sharing a word with it.
        basics = [*tree.find("basic fact", leaf.area), *(old for old in batch[:index] if old.attribute != "none")]
        rivals += [old for old in basics if old.area == leaf.area and _can_meet(leaf, old)][-count:]
        if leaf.attribute != "none":
            same = [*tree.find("attribute", leaf.attribute), *batch[:index]]
            rivals += [old for old in same if old.attribute == leaf.attribute and _can_meet(leaf, old)][-2 * count :]
        found.append(tuple({rival.id: rival for rival in rivals}.values()))
    return found


def _top(similarities: Floats, config: Config) -> list[tuple[float, int]]:
    rows = best(similarities, 3 * config.rival_leaves)
    return [(float(similarities[row]), row) for row in rows if similarities[row] >= config.rival_similarity]


def _can_meet(leaf: TreeNode, rival: TreeNode) -> bool:
    """A closed leaf matters only to a late arrival from before it closed."""
    return rival.active or (rival.status == "superseded" and rival.valid_to is not None and leaf.as_of < rival.valid_to)


def merge_repeat(tree: Tree, leaf: TreeNode, relations: Mapping[str, Relation], config: Config) -> TreeNode | None:
    """Add the leaf's source to the leaf that it repeats, and return that."""
    for id_, relation in relations.items():
        twin = tree[id_]
        earlier, later = in_order(leaf, twin)
        if relation == "repeats" and _can_meet(leaf, twin) and not earlier.is_over(later.as_of):
            tree.put(
                twin,
                sources=tuple(dict.fromkeys(twin.sources + leaf.sources)),
                valid_from=min(twin.valid_from, leaf.valid_from),
                as_of=later.as_of,
                expected_end=earlier.expected_end and later.expected_end,
                importance=max(twin.importance, leaf.importance),
                fresh=True,
            )
            for pattern in tree.parents(id_, "pattern"):
                tree.put(pattern, fresh=True)
            return reweigh(tree, id_, config)
    return None


def settle_rivals(tree: Tree, leaf_id: str, relations: Mapping[str, Relation], config: Config) -> None:
    """Event time decides which of two rivals gives way, but hearsay never retires the user's own word."""
    for id_, relation in relations.items():
        if id_ == leaf_id or relation not in ("replaces", "conflicts"):
            continue
        earlier, later = in_order(tree[leaf_id], tree[id_])
        if earlier.own_word and not later.own_word:
            earlier, later, relation = later, earlier, "conflicts"
        if relation == "replaces":
            supersede(tree, earlier, later)
        elif all(link.child != later.id for link in earlier.links):
            tree.put(earlier, links=(*earlier.links, Link(later.id, -1.0)))
            reweigh(tree, earlier.id, config)
    leaf = tree[leaf_id]
    for correction in tree.find("override", leaf.sources[0].message_id):
        if any(span.overlaps(leaf.sources[0]) for span in correction.overrides):
            supersede(tree, leaf, correction)


def supersede(tree: Tree, old: TreeNode, new: TreeNode) -> None:
    """Close a node, deleting nothing. It keeps the earliest of its replacements."""
    ended = max(old.as_of, new.valid_from if new.valid_from > old.as_of else new.as_of)
    if (old.active or (old.valid_to and ended < old.valid_to)) and old.id not in _chain(tree, new):
        close(tree, old, ended, status="superseded", superseded_by=new.id)


def _chain(tree: Tree, node: TreeNode) -> list[str]:
    return [node.id, *(_chain(tree, tree[node.superseded_by]) if node.superseded_by else [])]


def close(tree: Tree, node: TreeNode, at: datetime, *, status: str, superseded_by: str | None = None) -> None:
    """Take a node out of the living tree, along with any inference that this leaves without support."""
    above = [*tree.parents(node.id, "pattern"), *tree.parents(node.id, "claim")]
    tree.put(node, status=status, valid_to=at, superseded_by=superseded_by, fresh=node.level == "leaf")
    for parent in above:
        if not tree.supports(parent):
            close(tree, tree[parent.id], at, status=status)
        elif status == "superseded":
            for inference in (parent, *tree.parents(parent.id, "claim")):
                tree.update(inference.id, stale=True, fresh=True)
