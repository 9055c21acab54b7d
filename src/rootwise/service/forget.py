"""Forgetting: a target and all text derived from it go in one transaction."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import dropwhile, takewhile

from rootwise.contract.requests import Forget
from rootwise.errors import NotFoundError
from rootwise.nodes import Leaf
from rootwise.records import IndexedMessage, Message, Source, Span
from rootwise.results import Receipt
from rootwise.runtime.background import Scheduler
from rootwise.runtime.derive import Deriver
from rootwise.runtime.encoding import Encoder
from rootwise.runtime.users import Users
from rootwise.service.erasing import withdraw_messages, withdraw_spans
from rootwise.service.rederive import rederive
from rootwise.store.queries import UserRows
from rootwise.text.terms import words
from rootwise.tree.graph import Tree
from rootwise.tree.withdraw import veto, withdraw

_GAP = "[…]"
_TURNS_SEARCHED_FOR_REPLIES = 500
# Changes the rows and the tree, and returns the ids of what it removed.
_Erase = Callable[[UserRows, Tree], list[str]]


class _NeedsVectors(Exception):
    """What is left of some messages must be encoded, and the embedder may not run inside a transaction."""

    def __init__(self, remainders: list[Message]) -> None:
        self.remainders = remainders


def forget(request: Forget, deriver: Deriver, scheduler: Scheduler) -> Receipt:
    users, encoder, user_id = deriver.users, deriver.encoder, request.user_id
    if request.everything:
        return Receipt(removed=tuple(_forget_everything(users, encoder, user_id)))
    if request.node_id:
        target, removed = f"node {request.node_id!r}", _forget_node(users, encoder, user_id, request.node_id)
    elif request.message_id:
        target = f"message {request.message_id!r}"
        removed = _erase(users, encoder, user_id, partial(_delete_message, request.message_id))
    else:
        target = f"session {request.session_id!r}"
        removed = _erase(
            users, encoder, user_id, lambda rows, tree: _delete(rows, tree, rows.session(request.session_id))
        )
    if not removed:
        raise NotFoundError(f"User {user_id!r} has no {target}.")
    return rederive(Receipt(removed=tuple(removed)), user_id, deriver, scheduler)


def drop_messages(users: Users, encoder: Encoder, user_id: str, ids: Collection[str]) -> list[str]:
    """Erase with no tombstones, for memories whose own system may bring them back."""

    def erase(rows: UserRows, tree: Tree) -> list[str]:
        rows.delete_arrivals(ids)
        return [*sorted(ids), *withdraw_messages(rows, tree, list(rows.messages_by_id(ids).values()))]

    return _erase(users, encoder, user_id, erase)


def _forget_everything(users: Users, encoder: Encoder, user_id: str) -> list[str]:
    with users.database.erase(user_id, rewrite_file=True) as rows:
        ids = [*(stored.message.id for stored in rows.messages_after()), *(node.id for node in rows.nodes_after())]
        rows.delete_user()
    users.drop(user_id)
    encoder.forget_texts()
    return ids


def _forget_node(users: Users, encoder: Encoder, user_id: str, node_id: str) -> list[str]:
    remainders: dict[str, IndexedMessage] = {}

    def erase(rows: UserRows, tree: Tree) -> list[str]:
        if (node := tree.nodes.get(node_id)) is None:
            return []
        if isinstance(node, Leaf):
            return _cut_out(rows, tree, node, remainders)
        veto(tree, node)
        rows.add_vetoes(tree.vetoes)
        return [gone.id for gone in withdraw(tree, [node_id])]

    while True:
        try:
            return _erase(users, encoder, user_id, erase)
        except _NeedsVectors as needed:
            remainders |= {stored.message.id: stored for stored in encoder.messages(needed.remainders)}


def _erase(users: Users, encoder: Encoder, user_id: str, erase: _Erase) -> list[str]:
    with users.write(user_id, erasing=True) as write:
        write.tree = users.take_tree(write.rows, write.state)
        if removed := erase(write.rows, write.tree):
            write.start_new_epoch()
    encoder.forget_texts()
    return removed


def _delete_message(message_id: str, rows: UserRows, tree: Tree) -> list[str]:
    return _delete(rows, tree, list(rows.messages_by_id([message_id]).values()))


def _delete(rows: UserRows, tree: Tree, stored: Sequence[IndexedMessage]) -> list[str]:
    ids = [m.message.id for m in stored]
    rows.mark_forgotten(ids)
    return [*ids, *withdraw_messages(rows, tree, stored)]


def _cut_out(rows: UserRows, tree: Tree, leaf: Leaf, remainders: dict[str, IndexedMessage]) -> list[str]:
    """Remove a leaf, its quoted spans, and the assistant's direct replies, which echo them."""
    said = rows.messages_by_id(source.message_id for source in leaf.sources)
    spans = {id_: _merged_spans(leaf.sources, id_) for id_ in said}
    left = [replace(m.message, content=_without(m.message.content, spans[id_])) for id_, m in said.items()]
    if any(message.id not in remainders or remainders[message.id].message != message for message in left):
        raise _NeedsVectors(left)
    replies = {reply.seq: reply for stored in said.values() for reply in _replies(rows, stored)}
    removed = withdraw_spans(rows, tree, [(m, m.message.source(*s)) for id_, m in said.items() for s in spans[id_]])
    waiting = rows.pending_seqs()
    rows.delete_messages(said.values())
    rows.mark_forgotten(said)
    kept = [remainders[id_]._replace(seq=said[id_].seq) for id_ in said if words(remainders[id_].message.content)]
    rows.insert_messages(kept)
    rows.mark_pending([stored for stored in kept if stored.seq in waiting])
    for other in {node.id: node for id_ in said for node in (*tree.quoting(id_), *tree.overriding(id_))}.values():
        tree.put(other, sources=_shifted(other.sources, spans), overrides=_shifted(other.overrides, spans))
    emptied = said.keys() - {stored.message.id for stored in kept}
    return [*removed, *sorted(emptied), *_delete(rows, tree, list(replies.values()))]


def _replies(rows: UserRows, stored: IndexedMessage) -> list[IndexedMessage]:
    """The next run of assistant and tool turns. In a session, the user may have sent several messages before it."""
    following = rows.session(stored.message.session_id, stored.seq, _TURNS_SEARCHED_FOR_REPLIES)
    later = [m for m in following if m.message.role != "system"]
    if stored.message.session_id is not None:
        later = list(dropwhile(lambda m: m.message.role == "user", later))
    return list(takewhile(lambda m: m.message.role in ("assistant", "tool"), later))


def _merged_spans(sources: Sequence[Source], message_id: str) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted((s.start, s.end) for s in sources if s.message_id == message_id):
        if merged and start <= merged[-1][1]:
            start, before = merged.pop()
            end = max(end, before)
        merged.append((start, end))
    return merged


def _without(content: str, spans: Sequence[Span]) -> str:
    for start, end in reversed(spans):
        content = content[:start] + _GAP + content[end:]
    return content


def _shifted(sources: Sequence[Source], cuts: dict[str, list[Span]]) -> tuple[Source, ...]:
    def moved(source: Source) -> Source:
        by = sum(end - start - len(_GAP) for start, end in cuts.get(source.message_id, ()) if end <= source.start)
        return replace(source, start=source.start - by, end=source.end - by)

    return tuple(map(moved, sources))
