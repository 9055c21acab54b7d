"""Has the tree derived again: in part after a correction or a forget, or as a whole."""

from dataclasses import replace
from itertools import accumulate

from rootwise.contract.requests import Consolidate, Rebuild
from rootwise.contract.values import moment
from rootwise.nodes import Leaf
from rootwise.results import Receipt
from rootwise.runtime.background import Scheduler
from rootwise.runtime.derive import Deriver
from rootwise.store.queries import UserState

# The share of leaves that must have come out of order for a consolidation to derive the tree again.
_OUT_OF_ORDER = 0.1


def consolidate(request: Consolidate, deriver: Deriver, bundle_version: int) -> Receipt:
    now = moment(request.now, "now")
    if deriver.reasoner.instant and _came_out_of_order(deriver, request.user_id, bundle_version):
        _start_again(deriver, request.user_id, bundle_version)
    return deriver.finish(request.user_id, now, request.progress)


def rebuild(request: Rebuild, deriver: Deriver, bundle_version: int) -> Receipt:
    """Drop all that was derived, but for corrections, and understand the user's messages anew."""
    if (before := _start_again(deriver, request.user_id, bundle_version)) is None:
        return Receipt()
    with deriver.users.database.read(request.user_id) as rows:
        latest = rows.latest_event()
    # The tree is pruned at the end only if the old one was, so that the same history gives the same tree.
    was_pruned = bool(before.pruned_at and latest and before.pruned_at >= latest)
    if deriver.reasoner.instant and not was_pruned:
        return deriver.catch_up(request.user_id, request.progress)
    return deriver.finish(request.user_id, before.pruned_at if was_pruned else None, request.progress)


def _came_out_of_order(deriver: Deriver, user_id: str, bundle_version: int) -> bool:
    """Whether much was understood before what was said earlier, in a tree that these very models would make again."""
    with deriver.users.index(user_id) as index:
        leaves = [index.tree.leaf(id_) for id_ in index.tree.leaf_ids if not index.tree.by_a_model]
    times = [leaf.said_at for leaf in leaves if leaf.sources[0].origin != "correction"]
    late = sum(time < latest for time, latest in zip(times, accumulate(times, max), strict=True))
    state = deriver.users.database.state(user_id)
    return late > _OUT_OF_ORDER * len(times) and state is not None and state.bundle == bundle_version


def _start_again(deriver: Deriver, user_id: str, bundle_version: int) -> UserState | None:
    """Mark all of the user's messages as pending. Returns the state before, or None for an unknown user."""
    with deriver.users.write(user_id) as write:
        if write.before is None:
            return None
        tree = write.tree = deriver.users.take_tree(write.rows, write.state)
        corrections = {leaf.id: leaf for leaf in tree.every(Leaf) if leaf.sources[0].origin == "correction"}
        tree.remove([id_ for id_ in tree.nodes if id_ not in corrections])
        for leaf in corrections.values():
            leaf = tree.put(leaf, sources=leaf.sources[:1], links=(), unconsolidated=True)
            if leaf.superseded_by not in corrections and not leaf.corrected:
                tree.put(leaf, status="active", superseded_by=None, valid_to=None)
        said = write.rows.messages_after()
        write.rows.mark_pending([m for m in said if m.message.role == "user" and m.message.origin != "correction"])
        write.start_new_epoch()
        write.update(pruned_at=None, reasoner=deriver.reasoner.name, bundle=bundle_version)
    return write.before


def rederive(receipt: Receipt, user_id: str, deriver: Deriver, scheduler: Scheduler) -> Receipt:
    """After a correction or a forget, build again what other evidence still supports. It never waits for a model."""
    with deriver.users.database.read(user_id) as rows:
        state, (pending, _) = rows.state(), rows.pending_counts()
    if not deriver.reasoner.instant:
        scheduler.request(user_id)
    # A tree that another kind of reasoner made is left for that one to mend.
    elif state and state.reasoner == deriver.reasoner.name:
        return followed_by(receipt, deriver.catch_up(user_id))
    return replace(receipt, pending=pending)


def followed_by(first: Receipt, derived: Receipt) -> Receipt:
    """One receipt for a write and for the understanding that came after it."""
    created, superseded = first.created + derived.created, first.superseded + derived.superseded
    return replace(first, created=created, superseded=superseded, pending=derived.pending, usage=derived.usage)
