"""Puts a wrong supersession right: the old fact holds again, beside the one that was taken to replace it."""

from datetime import UTC, datetime

from rootwise.contract.inspector import Reinstate
from rootwise.errors import InputError, NotFoundError
from rootwise.nodes import Leaf, RootMemory
from rootwise.results import Receipt
from rootwise.roots.distil import admit
from rootwise.runtime.background import Scheduler
from rootwise.runtime.derive import Deriver
from rootwise.service.rederive import rederive
from rootwise.tree.confidence import reweigh
from rootwise.tree.confirmations import confirm
from rootwise.tree.graph import Tree
from rootwise.tree.rivals import correction_keys


def reinstate(request: Reinstate, deriver: Deriver, scheduler: Scheduler) -> Receipt:
    users, now = deriver.users, datetime.now(UTC)
    with users.write(request.user_id) as write:
        tree = write.tree = users.take_tree(write.rows, write.state)
        if not isinstance(fact := tree.nodes.get(request.id), Leaf):
            raise NotFoundError(f"User {request.user_id!r} has no leaf {request.id!r}.")
        if fact.status != "superseded":
            raise InputError("Nothing has replaced this fact.")
        replacements = list(tree.replacements(fact))
        confirm(tree, fact, max([now, *(later.said_at for later in replacements)]))
        for later in replacements:
            # Or else saying the old fact again would retire the new one.
            confirm(tree, later, max(source.at for source in fact.sources))
        _drop_corrections(tree, fact)
        write.rows.delete_vetoes(correction_keys(fact))
        fact = tree.put(fact, status="active", superseded_by=None, valid_to=None, corrected=False, unconsolidated=True)
        changed = [reweigh(tree, fact)]
        for root in tree.active(RootMemory):
            # Its rules may tell of the change that never happened.
            if any(fact.id in rule.cites for rule in root.rules):
                changed += tree.supports(tree.put(root, rules=()))
        admit(tree, changed, min(now, write.rows.latest_event() or now))
        write.rows.add_vetoes(tree.vetoes)
    return rederive(Receipt(restored=(fact.id,)), request.user_id, deriver, scheduler)


def _drop_corrections(tree: Tree, fact: Leaf) -> None:
    """Corrections stay true, but no longer overrule this fact."""
    tree.vetoes -= correction_keys(fact)
    for source in fact.sources:
        for correction in tree.overriding(source.message_id):
            tree.put(correction, overrides=tuple(span for span in correction.overrides if not span.overlaps(source)))
