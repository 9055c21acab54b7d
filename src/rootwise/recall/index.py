"""All that recall needs of one user, in memory, growing with each write."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from rootwise.models.bundle import Bundle
from rootwise.nodes import AnyNode, Leaf, Someone
from rootwise.reasoning.local.echoes import Fact
from rootwise.recall.bearing import Bearings
from rootwise.recall.corpus import Corpus, Entry
from rootwise.records import IndexedMessage, Message, Rating, Source, Span
from rootwise.text.passages import searchable
from rootwise.text.secrets import masked_part, secrets_in
from rootwise.text.spans import sentences
from rootwise.tree.graph import Tree
from rootwise.vectors import Rows, Table, from_bytes, stack

# Loading in parts keeps the peak of memory near the final size.
_LOADED_AT_ONCE = 4096
_MESSAGE_BYTES = 1_000
_Result = TypeVar("_Result")


class Index:
    def __init__(self, bundle: Bundle) -> None:
        self.encoder = bundle.encoder
        self.messages: dict[str, Message] = {}
        self.seq: dict[str, int] = {}
        # For an assistant's message, the user's message that it answers.
        self.answers: dict[str, str] = {}
        self.tree = Tree()
        self.corpus = Corpus()
        self.bearings = Bearings(bundle.maps(), self.tree)
        self.ratings: dict[str, tuple[Rating, ...]] = {}
        self._last_asked: dict[tuple[str | None, str | None], str] = {}
        self._utc_offset = 0
        self._leaf_rows = Table(np.intp)
        self._secrets: dict[str, list[Span]] = {}
        self._kept: dict[object, Any] = {}
        self._message_bytes = 0

    @property
    def size(self) -> int:
        """Roughly the bytes held."""
        return self._message_bytes + self.tree.size

    def add_messages(self, stored: Iterable[IndexedMessage]) -> None:
        remaining = iter(stored)
        while part := list(islice(remaining, _LOADED_AT_ONCE)):
            entries = []
            for message, seq, passages, _, ratings in part:
                self._remember(message, seq)
                if ratings:
                    self.ratings[message.id] = ratings
                entries += [Entry(message, passage, passage.end - passage.start) for passage in passages]
            vectors = b"".join([indexed.vectors for indexed in part])
            characters = sum([len(indexed.message.content) for indexed in part])
            self._message_bytes += _MESSAGE_BYTES * len(part) + 4 * characters + 3 * len(vectors)
            if entries:
                self.corpus.extend(entries, from_bytes(vectors).reshape(len(entries), -1))

    def _remember(self, message: Message, seq: int) -> None:
        self.messages[message.id], self.seq[message.id] = message, seq
        conversation = message.session_id, message.scope
        if message.role == "user":
            self._last_asked[conversation] = message.id
            if message.origin == "user":
                self._utc_offset = message.utc_offset
        elif message.role == "assistant" and conversation in self._last_asked:
            self.answers[message.id] = self._last_asked[conversation]

    def wall_clock(self, moment: datetime, utc_offset: int | None = None) -> datetime:
        """What the user's clock shows at a moment, if it is set as it was for their latest message."""
        return moment + timedelta(minutes=self._utc_offset if utc_offset is None else utc_offset)

    def add_nodes(self, nodes: Sequence[AnyNode]) -> None:
        leaves = [node for node in nodes if isinstance(node, Leaf)]
        # A leaf in the user's own words is found through its message.
        restated = [leaf for leaf in leaves if not leaf.verbatim and leaf.id not in self.tree.nodes]
        self.tree.load(nodes)
        self.bearings.update(leaves)
        if nodes:
            self._kept.clear()
        if restated:
            self.corpus.extend([self._entry(leaf) for leaf in restated], stack([leaf.vector for leaf in restated]))

    def _entry(self, leaf: Leaf) -> Entry:
        source = leaf.sources[0]
        message = self.messages[source.message_id]
        return Entry(message, searchable(message, (source.start, source.end), leaf.text), len(leaf.text), leaf.id)

    def until_the_tree_changes(self, key: object, work: Callable[[], _Result]) -> _Result:
        """Does the work once, and keeps the result."""
        if key not in self._kept:
            self._kept[key] = work()
        result: _Result = self._kept[key]
        return result

    def leaf_rows(self) -> Rows:
        """For each of the tree's leaves, the row of the corpus that it quotes."""
        missing = self.tree.leaf_ids[len(self._leaf_rows) :]
        self._leaf_rows.extend([self.corpus.row_of(self.tree.leaf(id_).sources[0]) for id_ in missing])
        return self._leaf_rows.values

    def leaves_by_person(self, scope: str | None) -> dict[Someone, list[Leaf]]:
        def find() -> dict[Someone, list[Leaf]]:
            people, found = self.tree.people(scope), defaultdict(list)
            for leaf in self.tree.about_others():
                for someone in people.in_leaf(leaf) if leaf.scope in (None, scope) else ():
                    found[someone].append(leaf)
            return dict(found)

        return self.until_the_tree_changes(("people", scope), find)

    def quote(self, source: Source) -> str:
        return self.messages[source.message_id].content[source.start : source.end]

    def masked_quote(self, source: Source) -> str:
        content = self.messages[source.message_id].content
        if source.message_id not in self._secrets:
            self._secrets[source.message_id] = secrets_in(content)
        return masked_part(content, (source.start, source.end), self._secrets[source.message_id])

    def leaves_in(self, span: Source) -> list[Leaf]:
        """The leaves that quote any part of a span."""
        return [leaf for leaf in self.tree.quoting(span.message_id) if any(map(span.overlaps, leaf.sources))]

    def repeats_a_wrong_fact(self, span: Source) -> bool:
        """Whether anyone's words, other than the user's own that still hold, tell of something that was corrected."""
        message = self.messages[span.message_id]
        if not (wrong := self._wrong_facts(message.scope)) or message.origin == "correction":
            return False
        text, holding = self.quote(span), [s for leaf in self.leaves_in(span) if leaf.active for s in leaf.sources]
        return any(
            fact.is_told_in(text[start:end])
            for start, end in sentences(text)
            if not any(map(replace(span, start=span.start + start, end=span.start + end).overlaps, holding))
            for fact in wrong
        )

    def _wrong_facts(self, scope: str | None) -> list[Fact]:
        def find() -> list[Fact]:
            return [
                Fact(leaf.text, self.encoder, self.tree[leaf.superseded_by].text if leaf.superseded_by else "")
                for leaf in self.tree.corrected()
                if leaf.scope in (None, scope)
            ]

        return self.until_the_tree_changes(("wrong facts", scope), find)

    def outdated_in(self, span: Source) -> list[Leaf]:
        return [leaf for leaf in self.tree.outdated_in(span.message_id) if any(map(span.overlaps, leaf.sources))]
