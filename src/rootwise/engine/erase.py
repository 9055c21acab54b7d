"""Forgetting: a target and all text derived from it go in one transaction."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from rootwise.config import Config
from rootwise.engine.resend import id_key
from rootwise.engine.workspace import Workspace, load_tree, save_tree
from rootwise.errors import NotFoundError
from rootwise.records import Indexed, Source, Span, TreeNode
from rootwise.store.queries import UserRows, new_epoch
from rootwise.text.terms import terms, words
from rootwise.tree.graph import Tree
from rootwise.tree.withdraw import veto, withdraw

_GAP = "[…]"


class _Moved(Exception):
    """The leaf or its messages changed while the cuts were being prepared."""


def forget_everything(space: Workspace, user_id: str) -> list[str]:
    with space.database.erase(user_id) as rows:
        ids = [*(stored.message.id for stored in rows.messages_after()), *(node.id for node in rows.nodes_after())]
        rows.delete_user()
    _drop_caches(space, user_id)
    return ids


def forget_message(space: Workspace, user_id: str, message_id: str) -> list[str]:
    def erase(rows: UserRows, tree: Tree) -> list[str]:
        return _delete(rows, tree, list(rows.messages_by_id([message_id]).values()), space.config)

    return _erase(space, user_id, f"message {message_id!r}", erase)


def forget_session(space: Workspace, user_id: str, session_id: str) -> list[str]:
    def erase(rows: UserRows, tree: Tree) -> list[str]:
        return _delete(rows, tree, rows.session(session_id), space.config)

    return _erase(space, user_id, f"session {session_id!r}", erase)


def drop_messages(space: Workspace, user_id: str, ids: Collection[str]) -> list[str]:
    """Erase with no tombstones, for memories whose own system may bring them back."""

    def erase(rows: UserRows, tree: Tree) -> list[str]:
        rows.delete_arrivals([id_key(id_) for id_ in ids])
        return [*sorted(ids), *withdraw_messages(rows, tree, list(rows.messages_by_id(ids).values()), space.config)]

    return _erase(space, user_id, "memories", erase)


def forget_node(space: Workspace, user_id: str, node_id: str) -> list[str]:
    cut: dict[str, Indexed] = {}

    def erase(rows: UserRows, tree: Tree) -> list[str]:
        if (node := tree.nodes.get(node_id)) is None:
            return []
        if node.level == "leaf":
            return _cut_out(rows, tree, node, cut, space.config)
        veto(tree, node)
        rows.add_vetoes(tree.vetoes)
        return [gone.id for gone in withdraw(tree, [node_id], space.config)]

    while True:
        # What is left of each message needs new vectors, and the embedder may not run inside a transaction.
        with space.index(user_id) as index:
            sources = index.tree[node_id].sources if node_id in index.tree.nodes else ()
            said = [index.messages[id_] for id_ in dict.fromkeys(source.message_id for source in sources)]
        rest = [replace(message, content=_without(message.content, _spans(sources, message.id))) for message in said]
        cut |= {stored.message.id: stored for stored in space.encoder.messages(rest)}
        try:
            return _erase(space, user_id, f"node {node_id!r}", erase)
        except _Moved:
            continue


def withdraw_messages(rows: UserRows, tree: Tree, stored: Sequence[Indexed], config: Config) -> list[str]:
    """Delete messages and the nodes that came from them. Returns the nodes' ids."""
    removed = _withdraw_spans(rows, tree, [(m, (0, len(m.message.content))) for m in stored], config)
    rows.delete_messages([m.message.id for m in stored])
    return removed


def _erase(space: Workspace, user_id: str, target: str, erase: Callable[[UserRows, Tree], list[str]]) -> list[str]:
    with space.database.erase(user_id) as rows:
        head = space.head(rows)
        if head is None or not (removed := erase(rows, tree := load_tree(rows, head))):
            raise NotFoundError(f"User {user_id!r} has no {target}.")
        save_tree(rows, head, tree, epoch=new_epoch())
    _drop_caches(space, user_id)
    return removed


def _drop_caches(space: Workspace, user_id: str) -> None:
    space.drop(user_id)
    space.bundle.encoder.clear_cache()


def _delete(rows: UserRows, tree: Tree, stored: Sequence[Indexed], config: Config) -> list[str]:
    rows.mark_forgotten([id_key(m.message.id) for m in stored])
    return [*(m.message.id for m in stored), *withdraw_messages(rows, tree, stored, config)]


def _cut_out(rows: UserRows, tree: Tree, leaf: TreeNode, cut: dict[str, Indexed], config: Config) -> list[str]:
    """Remove a leaf, its quoted spans, and the assistant's direct replies, which echo them."""
    said = rows.messages_by_id(source.message_id for source in leaf.sources)
    spans = {id_: _spans(leaf.sources, id_) for id_ in said}
    if any(
        id_ not in cut or cut[id_].message.content != _without(said[id_].message.content, spans[id_]) for id_ in said
    ):
        raise _Moved
    replies = [reply for stored in said.values() for reply in _replies(rows, stored)]
    removed = _withdraw_spans(rows, tree, [(said[id_], span) for id_ in said for span in spans[id_]], config)
    waiting = rows.pending_ids()
    rows.delete_messages(said)
    rows.mark_forgotten([id_key(id_) for id_ in said])
    kept = [replace(cut[id_], seq=said[id_].seq) for id_ in said if words(cut[id_].message.content)]
    rows.insert_messages(kept)
    rows.mark_pending([stored for stored in kept if stored.message.id in waiting])
    for other in [node for id_ in said for index in ("message", "override") for node in tree.find(index, id_)]:
        if other == tree[other.id]:
            tree.put(other, sources=_shifted(other.sources, spans), overrides=_shifted(other.overrides, spans))
    emptied = said.keys() - {stored.message.id for stored in kept}
    return [*removed, *sorted(emptied), *_delete(rows, tree, replies, config)]


def _replies(rows: UserRows, stored: Indexed) -> Iterator[Indexed]:
    """The next run of assistant and tool turns. The user may have sent several messages before it."""
    later = [m for m in rows.session(stored.message.session_id) if m.seq > stored.seq and m.message.role != "system"]
    if stored.message.session_id is not None:
        later = later[len(list(takewhile(lambda m: m.message.role == "user", later))) :]
    return takewhile(lambda m: m.message.role in ("assistant", "tool"), later)


def _withdraw_spans(rows: UserRows, tree: Tree, spans: Sequence[tuple[Indexed, Span]], config: Config) -> list[str]:
    gone = [stored.message.source(*span) for stored, span in spans]
    quoting = [leaf for span in gone for leaf in tree.find("message", span.message_id) if _meets(leaf.sources, span)]
    removed = withdraw(tree, [node.id for node in (*quoting, *_echoes(rows, tree, spans))], config)
    for span in gone:
        for correction in tree.find("override", span.message_id):
            tree.put(correction, overrides=tuple(kept for kept in correction.overrides if not kept.overlaps(span)))
    # Other messages may still support what was removed, so they are read again.
    others = {s.message_id for node in removed for s in node.sources if not _meets(gone, s, whole=True)}
    rows.mark_pending(list(rows.messages_by_id(sorted(others)).values()))
    return [node.id for node in removed]


def _meets(sources: Sequence[Source], span: Source, *, whole: bool = False) -> bool:
    return any(s.overlaps(span) and (not whole or s.start <= span.start <= span.end <= s.end) for s in sources)


def _echoes(rows: UserRows, tree: Tree, spans: Sequence[tuple[Indexed, Span]]) -> Iterator[TreeNode]:
    """Nodes in a model's words that hold a forgotten word which their own quotes lack.

    A model also reads the turns around a message, and a pattern keeps its wording when old leaves drop off it.
    """
    forgotten = {term for stored, span in spans for term in terms(stored.message.content[slice(*span)])}
    sessions = {stored.message.session_id for stored, _ in spans}
    for node in list(tree.nodes.values()):
        if node.verbatim or (node.level == "leaf" and node.sources[0].session_id not in sessions):
            continue
        wording = " ".join([node.text, *node.triggers, *(link.reason for link in node.links)])
        if shared := forgotten.intersection(terms(wording)):
            sources = tree.sources(node)
            said = rows.messages_by_id(source.message_id for source in sources)
            if shared - {term for s in sources for term in terms(said[s.message_id].message.content[s.start : s.end])}:
                yield node


def _spans(sources: Sequence[Source], message_id: str) -> list[Span]:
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
