"""The deriver: turns one user's pending messages into the tree, in order, and consolidates when that is due.

No model call happens inside a transaction. A step is worked out in memory, and stored only if the tree is still at the
version that the step began from. So a forget, a correction or another process voids it, and a crash loses nothing.
"""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from rootwise.engine.workspace import Slot, Workspace, load_tree, save_tree
from rootwise.errors import ModelError
from rootwise.reasoning.protocol import Turn
from rootwise.records import Indexed
from rootwise.results import Progress, Receipt
from rootwise.roots.distil import admit, distil
from rootwise.store.queries import Head
from rootwise.tree.consolidate import form_claims, form_patterns
from rootwise.tree.graph import Tree
from rootwise.tree.judges import Judges
from rootwise.tree.prune import prune
from rootwise.tree.write import write

STEP_MESSAGES = 120
_PRUNE_EVERY = timedelta(30)
_INFERRED = ("pattern", "claim", "root_memory")


class _Voided(Exception):
    """The tree changed under a step."""


@dataclass
class Deriver:
    """One run. With `finish` it retries failed messages and always consolidates."""

    space: Workspace
    user_id: str
    finish: bool = False
    now: datetime | None = None
    one_step: bool = False
    progress: Progress | None = None
    _total: int = 0
    _failures: dict[str, ModelError] = field(default_factory=dict)
    _created: list[str] = field(default_factory=list)
    _superseded: list[str] = field(default_factory=list)
    _up_to_seq: int | None = None
    _pending: int = 0

    def run(self) -> Receipt:
        space, slot = self.space, self.space.slot(self.user_id)
        self._judges = Judges(space.reasoner, space.config, space.encoder.nodes)
        with slot.deriving:
            if self.finish:
                with space.database.write(self.user_id) as rows:
                    rows.retry_failed()
                    self._total = rows.pending_counts()[0]
            while True:
                try:
                    if not self._step(slot) or self.one_step:
                        break
                except _Voided:
                    continue
                except ModelError as error:
                    raise ModelError(_left_pending(error)) from error
        space.warm(self.user_id)
        if self._failures:
            id_, cause = next(iter(self._failures.items()))
            raise ModelError(_left_pending(f"{len(self._failures)} message(s) could not be understood. {id_}: {cause}"))
        created, superseded = (tuple(dict.fromkeys(ids)) for ids in (self._created, self._superseded))
        return Receipt(created=created, superseded=superseded, pending=self._pending, usage=self._judges.meter.usage)

    def _step(self, slot: Slot) -> bool:
        """Understand the next batch, and say whether more may follow."""
        judges = self._judges
        # Until this step is stored, the tree in hand is ahead of the database and must not be reused.
        cached, slot.working = slot.working, None
        with self.space.database.read(self.user_id) as rows:
            if (head := self.space.head(rows)) is None:
                return False
            tree = load_tree(rows, head, cached)
            self._up_to_seq = self._up_to_seq or head.last_seq
            batch = rows.next_pending(STEP_MESSAGES + 1, self._up_to_seq)
            batch, more = batch[:STEP_MESSAGES], len(batch) > STEP_MESSAGES
            count = judges.reasoner.context_turns
            turns = [Turn(m.message, tuple(rows.earlier(m, count)) if count else ()) for m in batch]
            # The latest event is "now", so that an old history imports unharmed.
            clock = datetime.now(UTC)
            now = min(clock, (batch[-1].message.at if more else rows.latest_event()) or clock)
        failed = write(tree, turns, judges)
        admit(tree, [tree[id_] for id_ in tree.changed if tree[id_].level == "leaf"], judges.config, now)
        last = self.finish and not more
        if last or _changed(tree) >= judges.reasoner.consolidate_after + slot.setback:
            if judges.reasoner.name == "model":
                # Paid-for work is stored first, in case the consolidation fails.
                head, batch = self._store(head, tree, batch, failed), []
            now = self.now if last and self.now else now
            pruning = last or head.pruned_at is None or now - head.pruned_at > _PRUNE_EVERY
            # If this fails, the next try waits for as much new evidence again, and not for the next message.
            slot.setback = _changed(tree)
            consolidate(tree, judges, now, pruning=pruning)
            slot.setback = 0
            head = self._store(head, tree, batch, failed, now if pruning else None)
        else:
            head = self._store(head, tree, batch, failed)
        slot.working = head, tree
        return more

    def _store(
        self,
        began: Head,
        tree: Tree,
        batch: list[Indexed],
        failed: dict[str, ModelError],
        pruned: datetime | None = None,
    ) -> Head:
        meter = self._judges.meter
        with self.space.database.write(self.user_id) as rows:
            head = rows.head()
            if head is None or (head.epoch, head.tree_version) != (began.epoch, began.tree_version):
                raise _Voided
            rows.clear_pending([stored.message.id for stored in batch])
            rows.mark_pending([stored for stored in batch if stored.message.id in failed], failed=True)
            created, superseded = tree.news()
            head = save_tree(rows, head, tree, pruned_at=pruned or head.pruned_at, dropped=head.dropped + meter.dropped)
            self._pending = rows.pending_counts()[0]
        meter.dropped = 0
        self._created += created
        self._superseded += superseded
        self._failures |= failed
        if self.progress:
            self.progress("Understanding", max(0, self._total - self._pending), self._total)
        return head


def consolidate(tree: Tree, judges: Judges, now: datetime, *, pruning: bool) -> None:
    """The offline pass: patterns, claims, pruning, then root memories."""
    form_patterns(tree, judges, now)
    form_claims(tree, judges, now)
    if pruning:
        prune(tree, judges.config, now)
    held = [leaf for root in tree.active("root_memory") for leaf in tree.supports(root)]
    admit(tree, [*tree.find("fresh", "leaf"), *(leaf for leaf in held if leaf.is_over(now))], judges.config, now)
    distil(tree, judges)
    for level in ("leaf", *_INFERRED):
        for node in tree.find("fresh", level):
            tree.put(node, fresh=False)


def _changed(tree: Tree) -> int:
    """How much awaits a consolidation."""
    return tree.count("fresh", "leaf") or sum(tree.count("fresh", level) for level in _INFERRED)


def _left_pending(cause: object) -> str:
    return f"{str(cause).rstrip('.')}. The messages are stored and the work is pending: consolidate() will finish it."
