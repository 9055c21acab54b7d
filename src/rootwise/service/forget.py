"""Forgetting: a target, the assistant's echoes of it and all text derived from it go in one transaction."""

import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from rootwise.contract.requests import Forget
from rootwise.contract.values import moment
from rootwise.errors import NotFoundError
from rootwise.models.encoder import MiniLM
from rootwise.nodes import Leaf
from rootwise.records import ADMISSION_SECONDS, IndexedMessage, id_key
from rootwise.results import Quote, Receipt
from rootwise.runtime.background import Scheduler
from rootwise.runtime.derive import Deriver
from rootwise.runtime.encoding import Encoder
from rootwise.runtime.users import Users, Write
from rootwise.service.cutting import Cut, apply_cuts
from rootwise.service.erasing import withdraw_messages
from rootwise.service.rederive import rederive
from rootwise.service.traces import echoes_of, facts_in, mentions_of
from rootwise.store.queries import UserRows
from rootwise.tree.withdraw import veto, withdraw


class _RollBack(Exception):
    """Ends a transaction with nothing written."""


def forget(request: Forget, deriver: Deriver, scheduler: Scheduler) -> Receipt:
    try:
        if request.everything:
            return _forget_everything(deriver.users, request)
        receipt = _Forgetting(request, deriver.users, deriver.encoder).run()
    finally:
        deriver.encoder.forget_texts()
    return receipt if request.dry_run else rederive(receipt, request.user_id, deriver, scheduler)


def drop_messages(
    users: Users, encoder: Encoder, user_id: str, ids: Collection[str], *, keep_forgotten: bool = False
) -> list[str]:
    """Erase with no new tombstones, for messages that their own system or file may bring back.

    With `keep_forgotten`, one of which a part was forgotten keeps the tombstone that it has.
    """
    with users.write(user_id, erasing=True) as write:
        tree = write.tree = users.take_tree(write.rows, write.state)
        arrivals = write.rows.arrivals_with("id_key", map(id_key, ids)) if keep_forgotten else []
        kept = {arrival.id_key for arrival in arrivals if arrival.forgotten}
        write.rows.delete_arrivals(id_ for id_ in ids if id_key(id_) not in kept)
        removed = withdraw_messages(write.rows, tree, list(write.rows.messages_by_id(ids).values()))
        write.start_new_epoch()
    encoder.forget_texts()
    return [*sorted(ids), *removed]


def _forget_everything(users: Users, request: Forget) -> Receipt:
    database, user_id = users.database, request.user_id

    def all_of(rows: UserRows) -> Receipt:
        messages = [stored.message.id for stored in rows.messages_after()]
        return Receipt(removed=(*messages, *(node.id for node in rows.nodes_after())))

    if request.dry_run:
        with database.read(user_id) as rows:
            return all_of(rows)
    with database.keys(writing=True) as keys:
        had_keys = keys.disown(user_id)
    if had_keys:
        # Servers let a key in for a moment longer, and what it writes meanwhile must go too.
        time.sleep(ADMISSION_SECONDS)
    try:
        with database.erase(user_id, rewrite_file=True) as rows:
            receipt = all_of(rows)
            rows.delete_user()
    finally:
        users.drop(user_id)
    return receipt


@dataclass
class _Forgetting:
    request: Forget
    users: Users
    encoder: Encoder
    _remainders: dict[str, IndexedMessage] = field(default_factory=dict)

    def run(self) -> Receipt:
        """The cuts are worked out before the write, where the models may run, and again inside it to be sure."""
        request, local = self.request, self.encoder.local
        while True:
            with self.users.database.read(request.user_id) as rows:
                cuts = _planned(rows, request, local)
                in_bulk = request.scope or request.until
                mentions = [] if in_bulk else mentions_of(rows, facts_in(cuts.values(), local))
            left = [message for cut in cuts.values() if (message := cut.remainder)]
            self._remainders = {stored.message.id: stored for stored in self.encoder.messages(left)}
            receipt = None
            with suppress(_RollBack), self.users.write(request.user_id, erasing=True) as write:
                if _planned(write.rows, request, local) == cuts:
                    receipt = self._erase(write, cuts)
                if receipt is None or request.dry_run:
                    raise _RollBack
            if receipt:
                return replace(receipt, mentions=tuple(id_ for id_ in mentions if id_ not in cuts))

    def _erase(self, write: Write, cuts: Mapping[str, Cut]) -> Receipt:
        if self.request.until and not cuts:
            return Receipt()
        tree = write.tree = self.users.take_tree(write.rows, write.state)
        write.start_new_epoch()
        if cuts:
            removed = apply_cuts(write.rows, tree, cuts, self._remainders)
        else:
            inference = tree[str(self.request.node_id)]
            veto(tree, inference)
            removed = [node.id for node in withdraw(tree, [inference.id])]
        write.rows.add_vetoes(tree.vetoes)
        quotes = [
            Quote(cut.stored.message.content[source.start : source.end], source)
            for cut in (cuts.values() if self.request.dry_run else ())
            for source in cut.sources
        ]
        return Receipt(removed=tuple(removed), restored=tuple(tree.active_again()), quotes=tuple(quotes))


def _planned(rows: UserRows, request: Forget, encoder: MiniLM) -> dict[str, Cut]:
    """By message id, all the text that is to go. A pattern, a claim or a root memory has none of its own."""
    if request.node_id:
        target, node = f"node {request.node_id!r}", rows.node(request.node_id)
        if node and not isinstance(node, Leaf):
            return {}
        sources = node.sources if isinstance(node, Leaf) else ()
        cuts = {
            id_: Cut.of(stored, [(source.start, source.end) for source in sources if source.message_id == id_])
            for id_, stored in rows.messages_by_id(source.message_id for source in sources).items()
        }
    elif request.message_id:
        target = f"message {request.message_id!r}"
        cuts = {id_: Cut.whole(stored) for id_, stored in rows.messages_by_id([request.message_id]).items()}
    elif request.scope:
        target = f"scope {request.scope!r}"
        cuts = {m.message.id: Cut.whole(m) for m in rows.messages_after() if m.message.scope == request.scope}
    elif until := moment(request.until, "until"):
        # Retention runs on a schedule, so finding nothing old enough is no error.
        return {stored.message.id: Cut.whole(stored) for stored in rows.said_until(until)}
    else:
        target = f"session {request.session_id!r}"
        cuts = {stored.message.id: Cut.whole(stored) for stored in rows.session(request.session_id)}
    if not cuts:
        is_a_message = request.node_id and rows.messages_by_id([request.node_id])
        hint = " It is a message's id, so give it as message_id." if is_a_message else ""
        raise NotFoundError(f"User {request.user_id!r} has no {target}.{hint}")
    return cuts if request.session_id or request.scope else cuts | echoes_of(rows, cuts, encoder)
