"""Cuts spans out of stored messages, or deletes them whole, and keeps the tree's quotes pointing at the right words."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from rootwise.records import IndexedMessage, Message, Rating, Source, Span
from rootwise.service.erasing import withdraw_spans
from rootwise.store.queries import UserRows
from rootwise.text.terms import words
from rootwise.tree.graph import Tree

_GAP = "[…]"


@dataclass(frozen=True)
class Cut:
    """`spans` are in order, and do not touch."""

    stored: IndexedMessage
    spans: tuple[Span, ...]

    @classmethod
    def of(cls, stored: IndexedMessage, spans: Iterable[Span]) -> "Cut":
        content = stored.message.content
        merged: list[Span] = []
        for start, end in sorted(spans):
            if merged and not content[merged[-1][1] : start].strip():
                start, before = merged.pop()
                end = max(end, before)
            merged.append((start, end))
        return cls(stored, tuple(merged)) if words(without(content, merged)) else cls.whole(stored)

    @classmethod
    def whole(cls, stored: IndexedMessage) -> "Cut":
        return cls(stored, ((0, len(stored.message.content)),))

    @property
    def remainder(self) -> Message | None:
        """What is left of the message, if anything."""
        message = self.stored.message
        if self.spans == ((0, len(message.content)),):
            return None
        return replace(message, content=without(message.content, self.spans))

    @property
    def sources(self) -> list[Source]:
        return [self.stored.message.source(*span) for span in self.spans]


def without(content: str, spans: Sequence[Span]) -> str:
    for start, end in reversed(spans):
        content = content[:start] + _GAP + content[end:]
    return content


def apply_cuts(
    rows: UserRows, tree: Tree, cuts: Mapping[str, Cut], remainders: Mapping[str, IndexedMessage]
) -> list[str]:
    """`remainders` has what is left of each message, encoded. Returns the ids of the messages and nodes that went."""
    nodes = withdraw_spans(rows, tree, [(cut.stored, source) for cut in cuts.values() for source in cut.sources])
    waiting = rows.pending_seqs()
    rows.delete_messages([cut.stored for cut in cuts.values()])
    rows.mark_forgotten(cuts)
    kept = {
        id_: remainders[id_]._replace(seq=cut.stored.seq, ratings=_ratings_that_stay(cut))
        for id_, cut in cuts.items()
        if cut.remainder
    }
    rows.insert_messages(kept.values())
    rows.mark_pending([stored for stored in kept.values() if stored.seq in waiting])
    for leaf in {leaf.id: leaf for id_ in kept for leaf in (*tree.quoting(id_), *tree.overriding(id_))}.values():
        tree.put(leaf, sources=_shifted(leaf.sources, cuts), overrides=_shifted(leaf.overrides, cuts))
    return [*(id_ for id_ in cuts if id_ not in kept), *nodes]


def _ratings_that_stay(cut: Cut) -> tuple[Rating, ...]:
    message, kept = cut.stored.message, []
    for rating in cut.stored.ratings:
        if not any(map((rated := message.source(rating.start, rating.end)).overlaps, cut.sources)):
            [moved] = _shifted([rated], {message.id: cut})
            kept.append(rating._replace(start=moved.start, end=moved.end))
    return tuple(kept)


def _shifted(sources: Sequence[Source], cuts: Mapping[str, Cut]) -> tuple[Source, ...]:
    def moved(source: Source) -> Source:
        spans = cuts[source.message_id].spans if source.message_id in cuts else ()
        by = sum(end - start - len(_GAP) for start, end in spans if end <= source.start)
        return replace(source, start=source.start - by, end=source.end - by)

    return tuple(map(moved, sources))
