"""The deriver: turns one user's pending messages into the tree, in order, and consolidates when that is due.

No model call happens inside a transaction. A step is worked out in memory, and stored only if the tree is still at the
version that the step began from. So a forget, a correction or another process voids it, and a crash loses nothing.
"""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from rootwise.errors import ModelError
from rootwise.nodes import Claim, Leaf, Pattern, RootMemory
from rootwise.reasoning.protocol import Reasoner, Turn
from rootwise.records import IndexedMessage
from rootwise.results import Progress, Receipt
from rootwise.roots.distil import admit, distil
from rootwise.runtime.cache import UserCache
from rootwise.runtime.encoding import Encoder
from rootwise.runtime.users import Users
from rootwise.store.queries import UserState
from rootwise.tree.consolidate import form_claims, form_patterns
from rootwise.tree.context import ReasoningContext
from rootwise.tree.graph import Tree
from rootwise.tree.prune import prune
from rootwise.tree.write import write

STEP_MESSAGES = 120
_PRUNE_EVERY = timedelta(30)


class _Voided(Exception):
    """The tree changed under a step."""


@dataclass(frozen=True)
class Deriver:
    users: Users
    reasoner: Reasoner
    encoder: Encoder

    def catch_up(self, user_id: str) -> Receipt:
        """Understand the messages that are pending now, less any that failed before."""
        return _Run(self, user_id).run()

    def step(self, user_id: str) -> Receipt:
        """Understand the next batch only, so that users can take turns."""
        return _Run(self, user_id, one_step=True).run()

    def finish(self, user_id: str, now: datetime | None = None, progress: Progress | None = None) -> Receipt:
        """Understand everything, failed messages too, and then consolidate and prune."""
        return _Run(self, user_id, finishing=True, now=now, progress=progress).run()


@dataclass
class _Step:
    """A batch of messages, and the tree and state from which it began."""

    state: UserState
    tree: Tree
    batch: list[IndexedMessage]
    turns: list[Turn]
    more_follow: bool
    now: datetime
    failed: dict[str, ModelError] = field(default_factory=dict)


@dataclass
class _Run:
    deriver: Deriver
    user_id: str
    one_step: bool = False
    finishing: bool = False
    now: datetime | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        self._users = self.deriver.users
        self._context = ReasoningContext(self.deriver.reasoner, self.deriver.encoder)
        self._failures: dict[str, ModelError] = {}
        self._created: dict[str, None] = {}
        self._superseded: dict[str, None] = {}
        # Messages that arrive after the run began are left to their own run.
        self._up_to_seq = self._total = self._pending = 0

    def run(self) -> Receipt:
        cache = self._users.caches.get(self.user_id)
        with cache.deriving:
            if self.finishing:
                with self._users.database.write(self.user_id) as rows:
                    rows.retry_failed()
                    self._total, _ = rows.pending_counts()
            while step := self._begin():
                try:
                    self._work(step, cache)
                except _Voided:
                    continue
                except ModelError as error:
                    raise ModelError(_left_pending(error)) from error
                if self.one_step or not step.more_follow:
                    break
        if self._failures:
            id_, cause = next(iter(self._failures.items()))
            raise ModelError(_left_pending(f"{len(self._failures)} message(s) could not be understood. {id_}: {cause}"))
        usage = self._context.meter.usage
        return Receipt(created=(*self._created,), superseded=(*self._superseded,), pending=self._pending, usage=usage)

    def _begin(self) -> _Step | None:
        with self._users.database.read(self.user_id) as rows:
            if (state := self._users.state(rows)) is None:
                return None
            self._up_to_seq = self._up_to_seq or state.last_seq
            batch = rows.next_pending(STEP_MESSAGES + 1, self._up_to_seq)
            batch, more_follow = batch[:STEP_MESSAGES], len(batch) > STEP_MESSAGES
            turns = [Turn(m.message, tuple(rows.earlier(m, self._context.reasoner.context_turns))) for m in batch]
            # The latest event is "now", so that an old history imports unharmed.
            clock, latest = datetime.now(UTC), batch[-1].message.at if more_follow else rows.latest_event()
            tree = self._users.take_tree(rows, state)
        return _Step(state, tree, batch, turns, more_follow, min(clock, latest or clock))

    def _work(self, step: _Step, cache: UserCache) -> None:
        tree, context = step.tree, self._context
        step.failed = write(tree, step.turns, context)
        admit(tree, [node for node in map(tree.__getitem__, tree.changed) if isinstance(node, Leaf)], step.now)
        last, waiting = self.finishing and not step.more_follow, _awaiting_consolidation(tree)
        if not last and waiting < context.reasoner.consolidate_after + cache.consolidation_delay:
            self._store(step)
            return
        if context.meter.usage.calls:
            # Work that was paid for is stored first, in case the consolidation fails.
            self._store(step)
            step.batch, tree = [], self._take_back(step)
        now = self.now if last and self.now else step.now
        pruning = last or step.state.pruned_at is None or now - step.state.pruned_at > _PRUNE_EVERY
        cache.consolidation_delay = waiting
        consolidate(tree, context, now, pruning=pruning)
        cache.consolidation_delay = 0
        self._store(step, pruned_at=now if pruning else None)

    def _take_back(self, step: _Step) -> Tree:
        """Storing a tree hands it back to the cache, where another writer may have taken it."""
        with self._users.database.read(self.user_id) as rows:
            if (state := self._users.state(rows)) is None:
                raise _Voided
            step.state, step.tree = state, self._users.take_tree(rows, state)
        return step.tree

    def _store(self, step: _Step, pruned_at: datetime | None = None) -> None:
        meter, created, superseded = self._context.meter, step.tree.made(), step.tree.newly_superseded()
        with self._users.write(self.user_id) as storing:
            state, rows = storing.state, storing.rows
            if (state.epoch, state.tree_version) != (step.state.epoch, step.state.tree_version):
                raise _Voided
            rows.clear_pending(step.batch)
            rows.mark_pending([stored for stored in step.batch if stored.message.id in step.failed], failed=True)
            storing.tree = step.tree
            storing.update(pruned_at=pruned_at or state.pruned_at, dropped=state.dropped + meter.dropped)
            self._pending, _ = rows.pending_counts()
        meter.dropped = 0
        self._created |= dict.fromkeys(created)
        self._superseded |= dict.fromkeys(superseded)
        self._failures |= step.failed
        if self.progress:
            self.progress("Understanding", max(0, self._total - self._pending), self._total)


def consolidate(tree: Tree, context: ReasoningContext, now: datetime, *, pruning: bool) -> None:
    """The offline pass: patterns, claims, pruning, then root memories."""
    form_patterns(tree, context, now)
    form_claims(tree, context, now)
    if pruning:
        prune(tree, now)
    ended = [leaf for root in tree.active(RootMemory) for leaf in tree.supports(root) if leaf.is_over(now)]
    admit(tree, [*tree.unconsolidated(Leaf), *ended], now)
    distil(tree, context)
    for kind in (Leaf, Pattern, Claim, RootMemory):
        for node in tree.unconsolidated(kind):
            tree.put(node, unconsolidated=False)


def _awaiting_consolidation(tree: Tree) -> int:
    """The changed leaves, or if there are none, the changed nodes above them."""
    return len(tree.unconsolidated(Leaf)) or sum(
        len(tree.unconsolidated(kind)) for kind in (Pattern, Claim, RootMemory)
    )


def _left_pending(cause: object) -> str:
    return f"{str(cause).rstrip('.')}. The messages are stored and the work is pending: consolidate() will finish it."
