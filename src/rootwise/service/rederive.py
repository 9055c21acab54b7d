"""Has the tree derived again: in part after a correction or a forget, or as a whole."""

from dataclasses import replace

from rootwise.contract.requests import Consolidate, Rebuild
from rootwise.contract.values import moment
from rootwise.nodes import Leaf
from rootwise.results import Receipt
from rootwise.runtime.background import Scheduler
from rootwise.runtime.derive import Deriver


def consolidate(request: Consolidate, deriver: Deriver) -> Receipt:
    return deriver.finish(request.user_id, moment(request.now, "now"), request.progress)


def rebuild(request: Rebuild, deriver: Deriver, bundle_version: int) -> Receipt:
    """Drop all that was derived, but for corrections, and understand the user's messages anew."""
    with deriver.users.write(request.user_id) as write:
        if write.before is None:
            return Receipt()
        tree = write.tree = deriver.users.take_tree(write.rows, write.state)
        corrections = {leaf.id: leaf for leaf in tree.every(Leaf) if leaf.sources[0].origin == "correction"}
        tree.remove([id_ for id_ in tree.nodes if id_ not in corrections])
        for leaf in corrections.values():
            leaf = tree.put(leaf, sources=leaf.sources[:1], links=(), unconsolidated=True)
            if leaf.superseded_by not in corrections:
                tree.put(leaf, status="active", superseded_by=None, valid_to=None)
        said = write.rows.messages_after()
        write.rows.mark_pending([m for m in said if m.message.role == "user" and m.message.origin != "correction"])
        write.start_new_epoch()
        write.update(pruned_at=None, reasoner=deriver.reasoner.name, bundle=bundle_version)
    return deriver.finish(request.user_id, progress=request.progress)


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
