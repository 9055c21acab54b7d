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
from rootwise.tree.write import Extracted, write

STEP_MESSAGES = 120
_PRUNE_EVERY = timedelta(30)


class FailedMessages(ModelError):
    """The model could not handle some messages, though it works."""


class _Voided(Exception):
    """The tree changed under a step."""


@dataclass(frozen=True)
class Deriver:
    users: Users
    reasoner: Reasoner
    encoder: Encoder

    def catch_up(self, user_id: str, progress: Progress | None = None) -> Receipt:
        """Understand the messages that are pending now, less any that failed before."""
        return _Run(self, user_id, progress=progress).run()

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
    pruned_at: datetime | None = None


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
            problem = f"{len(self._failures)} message(s) could not be understood. {id_}: {cause}"
            raise FailedMessages(_left_pending(problem))
        usage = self._context.meter.usage
        return Receipt(created=(*self._created,), superseded=(*self._superseded,), pending=self._pending, usage=usage)

    def _begin(self) -> _Step | None:
        with self._users.database.read(self.user_id) as rows:
            if (state := self._users.state(rows)) is None:
                return None
            self._up_to_seq = self._up_to_seq or state.last_seq
            if self.progress and not self._total:
                self._total, _ = rows.pending_counts()
            batch = rows.next_pending(STEP_MESSAGES + 1, self._up_to_seq)
            batch, more_follow = batch[:STEP_MESSAGES], len(batch) > STEP_MESSAGES
            turns = [Turn(m.message, tuple(rows.earlier(m, self._context.reasoner.context_turns))) for m in batch]
            # The latest event is "now", so that an old history imports unharmed.
            clock, latest = datetime.now(UTC), batch[-1].message.at if more_follow else rows.latest_event()
            tree = self._users.take_tree(rows, state)
        return _Step(state, tree, batch, turns, more_follow, min(clock, latest or clock))

    def _work(self, step: _Step, cache: UserCache) -> None:
        context, last = self._context, self.finishing and not step.more_follow
        step.pruned_at = step.state.pruned_at
        extracted = zip(step.turns, context.reasoner.extract(step.turns, context.meter), strict=True)
        if context.reasoner.instant:
            # Each message is taken as if it had come alone, so that the tree does not depend on the batches.
            for turn, found in extracted:
                self._take_in(step, [(turn, found)], min(turn.message.at, step.now))
                if _awaiting_consolidation(step.tree):
                    self._consolidate(step, min(turn.message.at, step.now))
        else:
            self._take_in(step, list(extracted), step.now)
        waiting = _awaiting_consolidation(step.tree)
        # With no messages, the step mends the tree after a forget or a correction.
        due = waiting >= context.reasoner.consolidate_after + cache.consolidation_delay or (waiting and not step.batch)
        if last or due:
            if context.meter.usage.calls:
                # Work that was paid for is stored first, in case the consolidation fails.
                self._store(step)
                step.batch = []
                self._take_back(step)
            cache.consolidation_delay = waiting
            self._consolidate(step, self.now if last and self.now else step.now, prune_anyway=last)
            cache.consolidation_delay = 0
        self._store(step)

    def _take_in(self, step: _Step, extracted: list[Extracted], now: datetime) -> None:
        tree = step.tree
        step.failed |= write(tree, extracted, self._context)
        admit(tree, [leaf for leaf in tree.unconsolidated(Leaf) if leaf.id in tree.changed], now)

    def _consolidate(self, step: _Step, now: datetime, *, prune_anyway: bool = False) -> None:
        pruning = prune_anyway or step.pruned_at is None or now - step.pruned_at > _PRUNE_EVERY
        consolidate(step.tree, self._context, now, pruning=pruning)
        if pruning:
            step.pruned_at = now

    def _take_back(self, step: _Step) -> None:
        """Storing a tree hands it back to the cache, where another writer may have taken it."""
        with self._users.database.read(self.user_id) as rows:
            if (state := self._users.state(rows)) is None:
                raise _Voided
            step.state, step.tree = state, self._users.take_tree(rows, state)

    def _store(self, step: _Step) -> None:
        meter, created, superseded = self._context.meter, step.tree.made(), step.tree.newly_superseded()
        with self._users.write(self.user_id) as storing:
            state, rows = storing.state, storing.rows
            if (state.epoch, state.tree_version) != (step.state.epoch, step.state.tree_version):
                raise _Voided
            rows.clear_pending(step.batch)
            rows.mark_pending([stored for stored in step.batch if stored.message.id in step.failed], failed=True)
            storing.tree = step.tree
            storing.update(pruned_at=step.pruned_at, dropped=state.dropped + meter.dropped)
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
