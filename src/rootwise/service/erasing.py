"""Takes messages and spans out of one user's rows and tree, with all text derived from them. Edits use this too."""

from collections.abc import Iterator, Sequence

from rootwise.nodes import SOMEONE_ELSE, THE_USER, AnyNode, Leaf
from rootwise.records import IndexedMessage, Source
from rootwise.store.queries import UserRows
from rootwise.text.relations import introductions
from rootwise.text.terms import terms
from rootwise.tree.confidence import reweigh
from rootwise.tree.graph import Tree
from rootwise.tree.withdraw import withdraw


def withdraw_messages(rows: UserRows, tree: Tree, stored: Sequence[IndexedMessage]) -> list[str]:
    """Delete messages and the nodes that came from them. Returns the nodes' ids."""
    removed = withdraw_spans(rows, tree, [(m, m.message.source(0, len(m.message.content))) for m in stored])
    rows.delete_messages(stored)
    return removed


def withdraw_spans(rows: UserRows, tree: Tree, spans: Sequence[tuple[IndexedMessage, Source]]) -> list[str]:
    """Remove the nodes that came from these spans, and return their ids."""
    gone = [span for _, span in spans]
    quoting = [leaf for span in gone for leaf in tree.quoting(span.message_id) if any(map(span.overlaps, leaf.sources))]
    quoting = [leaf for leaf in quoting if not _lose_repeats(tree, leaf, gone)]
    removed = withdraw(tree, [node.id for node in (*quoting, *_nodes_that_repeat(rows, tree, spans))])
    for span in gone:
        for correction in tree.overriding(span.message_id):
            tree.put(correction, overrides=tuple(kept for kept in correction.overrides if not kept.overlaps(span)))
    # Other messages may still support what was removed, so they are read again.
    sources = [source for node in removed if isinstance(node, Leaf) for source in node.sources]
    others = {source.message_id for source in sources if not any(_contains(span, source) for span in gone)}
    rows.mark_pending(rows.messages_by_id(others).values())
    return [node.id for node in removed]


def _lose_repeats(tree: Tree, leaf: Leaf, gone: Sequence[Source]) -> bool:
    """A correction outlives the messages that repeat it, since reading it again would not make it one. Says if so."""
    first = leaf.sources[0]
    if first.origin != "correction" or any(map(first.overlaps, gone)):
        return False
    kept = tuple(source for source in leaf.sources if not any(map(source.overlaps, gone)))
    reweigh(tree, tree.put(leaf, sources=kept))
    return True


def _contains(outer: Source, inner: Source) -> bool:
    return outer.message_id == inner.message_id and outer.start <= inner.start and inner.end <= outer.end


def _nodes_that_repeat(rows: UserRows, tree: Tree, spans: Sequence[tuple[IndexedMessage, Source]]) -> Iterator[AnyNode]:
    """Nodes that hold a forgotten word which their own quotes lack.

    A reasoner also reads the turns around a message, and a pattern keeps its wording when old leaves drop off it.
    """
    quotes = " ".join(stored.message.content[span.start : span.end] for stored, span in spans)
    forgotten, introduced = set(terms(quotes)), {name for _, name in introductions(quotes)}
    sessions = {stored.message.session_id for stored, _ in spans}
    for node in list(tree.nodes.values() if tree.by_a_model else tree.about_others()):
        wording = " ".join([node.text, *(link.reason for link in node.links)])
        if isinstance(node, Leaf):
            if node.sources[0].session_id not in sessions and node.subject not in introduced:
                continue
            names = [*(name for _, name in node.introduces), *{node.subject} - {THE_USER, SOMEONE_ELSE}]
            wording = " ".join(names if node.verbatim else [wording, *names, *node.triggers])
        if shared := forgotten.intersection(terms(wording)):
            sources = tree.sources(node)
            said = rows.messages_by_id(source.message_id for source in sources)
            if shared - {term for s in sources for term in terms(said[s.message_id].message.content[s.start : s.end])}:
                yield node
