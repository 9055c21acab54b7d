"""Leaf against leaf: repeats merge, changes supersede, and conflicts count against the earlier."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from rootwise.nodes import AnyNode, Claim, Leaf, Link, Pattern
from rootwise.reasoning.protocol import Relation, in_order
from rootwise.records import Standing, fingerprint
from rootwise.tree.confidence import reweigh
from rootwise.tree.confirmations import outlasts
from rootwise.tree.graph import Tree
from rootwise.tree.people import People
from rootwise.vectors import Floats, best, stack

_NEAREST_RIVALS, _LEAST_SIMILARITY = 4, 0.1
# How far back to look for the latest leaves of a life area.
_RECENT_LEAVES = 200


def find_rivals(tree: Tree, batch: Sequence[Leaf], people: Mapping[str | None, People]) -> list[tuple[Leaf, ...]]:
    """For each new leaf, the nearest leaves in the tree or earlier in the batch, and basic facts that it may end."""
    vectors = stack([leaf.vector for leaf in batch])
    found = []
    for place, (leaf, vector) in enumerate(zip(batch, vectors, strict=True)):
        before = batch[:place]
        near = [(s, tree.leaf(tree.leaf_ids[row])) for s, row in _most_similar(tree.leaf_vectors.similarities(vector))]
        near += [(s, before[row]) for s, row in _most_similar(vectors[:place] @ vector)]
        near.sort(key=lambda pair: -pair[0])
        rivals = [rival for _, rival in near if _can_meet(leaf, rival)][:_NEAREST_RIVALS]
        if not leaf.verbatim:
            # A model reads languages and paraphrases that the encoder does not, so it also gets the area's latest.
            latest = [*map(tree.leaf, tree.leaf_ids[-_RECENT_LEAVES:]), *before]
            rivals += [old for old in latest if old.area == leaf.area and old.kind != "event" and old.active][-2:]
        # "I retired" ends a job without naming one, or sharing a word with it.
        basics = [*tree.basic_facts(leaf.area), *(old for old in before if old.attribute != "none")]
        rivals += [old for old in basics if old.area == leaf.area and _can_meet(leaf, old)][-_NEAREST_RIVALS:]
        if leaf.attribute != "none":
            same = [*tree.with_attribute(leaf.attribute), *(old for old in before if old.attribute == leaf.attribute)]
            rivals += [old for old in same if _can_meet(leaf, old)][-2 * _NEAREST_RIVALS :]
        subject_of = people[leaf.scope].subject_of
        if someone := subject_of(leaf):
            # Each person's facts change on their own, whatever the user calls them this time.
            rivals = [rival for rival in rivals if subject_of(rival) in (None, someone)]
            others = [old for old in (*tree.about_others()[-_RECENT_LEAVES:], *before) if old.area == leaf.area]
            rivals += [old for old in others if _can_meet(leaf, old) and subject_of(old) == someone][-2:]
        found.append(tuple({rival.id: rival for rival in rivals if rival.scope == leaf.scope}.values()))
    return found


def _most_similar(similarities: Floats) -> list[tuple[float, int]]:
    # More than are needed, since some will turn out to be closed.
    rows = best(similarities, 3 * _NEAREST_RIVALS)
    return [(float(similarities[row]), row) for row in rows if similarities[row] >= _LEAST_SIMILARITY]


def _can_meet(leaf: Leaf, rival: Leaf) -> bool:
    """A closed leaf matters only to a late arrival from before it closed."""
    if rival.scope != leaf.scope:
        return False
    return rival.active or (rival.status == "superseded" and rival.valid_to is not None and leaf.as_of < rival.valid_to)


def merge_repeat(tree: Tree, leaf: Leaf, relations: Mapping[str, Relation]) -> Leaf | None:
    """Add the leaf's source to the leaf that it repeats, and return that."""
    for id_, relation in relations.items():
        twin = tree.leaf(id_)
        earlier, later = in_order(leaf, twin)
        if relation == "repeats" and _can_meet(leaf, twin) and not earlier.is_over(later.as_of):
            tree.put(
                twin,
                sources=tuple(dict.fromkeys(twin.sources + leaf.sources)),
                valid_from=min(twin.valid_from, leaf.valid_from),
                as_of=later.as_of,
                # If either saying has no end, then the fact has none.
                expected_end=later.expected_end if earlier.expected_end else None,
                importance=max(twin.importance, leaf.importance),
                unconsolidated=True,
            )
            for pattern in tree.parents(id_, Pattern):
                tree.put(pattern, unconsolidated=True)
            return reweigh(tree, twin)
    return None


def settle_rivals(tree: Tree, leaf_id: str, relations: Mapping[str, Relation]) -> None:
    """Event time decides which of two rivals gives way, but hearsay never retires the user's own word."""
    for id_, relation in relations.items():
        if id_ == leaf_id or relation not in ("replaces", "conflicts"):
            continue
        earlier, later = in_order(tree.leaf(leaf_id), tree.leaf(id_))
        if earlier.stated_by_user and not later.stated_by_user:
            earlier, later, relation = later, earlier, "conflicts"
        if outlasts(tree, earlier, later):
            continue
        if relation == "replaces":
            supersede(tree, earlier, later)
        elif all(link.child != later.id for link in earlier.links):
            reweigh(tree, tree.put(earlier, links=(*earlier.links, Link(later.id, -1.0))))
    leaf = tree.leaf(leaf_id)
    for correction in tree.overriding(leaf.sources[0].message_id):
        if any(span.overlaps(leaf.sources[0]) for span in correction.overrides):
            supersede(tree, leaf, correction)
            tree.put(tree.latest(leaf), corrected=True)
    # The correction itself may have been forgotten since.
    if tree.latest(leaf).active and tree.vetoes and correction_keys(leaf) <= tree.vetoes:
        close(tree, tree.put(tree.latest(leaf), corrected=True), leaf.as_of, status="superseded")


def correction_keys(leaf: Leaf) -> set[str]:
    """Digests that keep a corrected fact in the past, whenever its messages are read again."""
    return {fingerprint("corrected", source.message_id, source.end - source.start) for source in leaf.sources}


def supersede(tree: Tree, old: AnyNode, new: Leaf) -> None:
    """Close a node, deleting nothing. It keeps the earliest of its replacements."""
    ended = max(old.as_of, new.valid_from if new.valid_from > old.as_of else new.as_of)
    ends_sooner = old.active or (old.valid_to is not None and ended < old.valid_to)
    if ends_sooner and all(later.id != old.id for later in (new, *tree.replacements(new))):
        close(tree, old, ended, status="superseded", superseded_by=new.id)


def close(tree: Tree, node: AnyNode, at: datetime, *, status: Standing, superseded_by: str | None = None) -> None:
    """Take a node out of the living tree, along with any inference that this leaves without support."""
    above: list[Pattern | Claim] = [*tree.parents(node.id, Pattern), *tree.parents(node.id, Claim)]
    tree.put(node, status=status, valid_to=at, superseded_by=superseded_by, unconsolidated=isinstance(node, Leaf))
    for parent in above:
        if not tree.supports(parent):
            close(tree, tree[parent.id], at, status=status)
        elif status == "superseded":
            for id_ in (parent.id, *(claim.id for claim in tree.parents(parent.id, Claim))):
                tree.put(tree[id_], needs_rewording=True, unconsolidated=True)
