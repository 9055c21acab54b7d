"""All that recall needs of one user, in memory, growing with each write."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

from rootwise.models.bundle import Bundle
from rootwise.nodes import AnyNode, Leaf
from rootwise.reasoning.local.echoes import Fact
from rootwise.recall.bearing import Bearings
from rootwise.recall.corpus import Corpus, Entry
from rootwise.records import IndexedMessage, Message, Source
from rootwise.text.passages import searchable
from rootwise.text.spans import sentences
from rootwise.tree.graph import Tree
from rootwise.vectors import from_bytes, stack

# Loading in parts keeps the peak of memory near the final size.
_LOADED_AT_ONCE = 4096
_MESSAGE_BYTES = 1_000


class Index:
    def __init__(self, bundle: Bundle) -> None:
        self._encoder = bundle.encoder
        self.messages: dict[str, Message] = {}
        self.seq: dict[str, int] = {}
        # For an assistant's message, the user's message that it answers.
        self.answers: dict[str, str] = {}
        self.tree = Tree()
        self.corpus = Corpus()
        self.bearings = Bearings(bundle.maps(), self.tree)
        self._last_asked: dict[str | None, str] = {}
        self._message_bytes = 0

    @property
    def size(self) -> int:
        """Roughly the bytes held."""
        return self._message_bytes + self.tree.size

    def add_messages(self, stored: Iterable[IndexedMessage]) -> None:
        remaining = iter(stored)
        while part := list(islice(remaining, _LOADED_AT_ONCE)):
            entries = []
            for message, seq, passages, _ in part:
                self._remember(message, seq)
                entries += [Entry(message, passage, passage.end - passage.start) for passage in passages]
            vectors = b"".join([indexed.vectors for indexed in part])
            characters = sum([len(indexed.message.content) for indexed in part])
            self._message_bytes += _MESSAGE_BYTES * len(part) + 4 * characters + 3 * len(vectors)
            if entries:
                self.corpus.extend(entries, from_bytes(vectors).reshape(len(entries), -1))

    def _remember(self, message: Message, seq: int) -> None:
        self.messages[message.id], self.seq[message.id] = message, seq
        if message.role == "user":
            self._last_asked[message.session_id] = message.id
        elif message.role == "assistant" and message.session_id in self._last_asked:
            self.answers[message.id] = self._last_asked[message.session_id]

    def add_nodes(self, nodes: Sequence[AnyNode]) -> None:
        leaves = [node for node in nodes if isinstance(node, Leaf)]
        # A leaf in the user's own words is found through its message.
        restated = [leaf for leaf in leaves if not leaf.verbatim and leaf.id not in self.tree.nodes]
        self.tree.load(nodes)
        self.bearings.update(leaves)
        vars(self).pop("_wrong_facts", None)
        if restated:
            self.corpus.extend([self._entry(leaf) for leaf in restated], stack([leaf.vector for leaf in restated]))

    def _entry(self, leaf: Leaf) -> Entry:
        source = leaf.sources[0]
        message = self.messages[source.message_id]
        return Entry(message, searchable(message, (source.start, source.end), leaf.text), len(leaf.text), leaf.id)

    def quote(self, source: Source) -> str:
        return self.messages[source.message_id].content[source.start : source.end]

    def leaves_in(self, span: Source) -> list[Leaf]:
        """The leaves that quote any part of a span."""
        return [leaf for leaf in self.tree.quoting(span.message_id) if any(map(span.overlaps, leaf.sources))]

    def repeats_a_wrong_fact(self, span: Source) -> bool:
        """Whether anyone's words, other than the user's own that still hold, tell of something that was corrected."""
        if not self._wrong_facts or self.messages[span.message_id].origin == "correction":
            return False
        text, holding = self.quote(span), [s for leaf in self.leaves_in(span) if leaf.active for s in leaf.sources]
        return any(
            fact.is_told_in(text[start:end])
            for start, end in sentences(text)
            if not any(map(replace(span, start=span.start + start, end=span.start + end).overlaps, holding))
            for fact in self._wrong_facts
        )

    @cached_property
    def _wrong_facts(self) -> list[Fact]:
        return [
            Fact(leaf.text, self._encoder, apart_from=self.tree[leaf.superseded_by].text if leaf.superseded_by else "")
            for leaf in self.tree.corrected()
        ]

    def outdated_in(self, span: Source) -> list[Leaf]:
        quoting = self.tree.quoting(span.message_id)
        return [leaf for leaf in quoting if leaf.status == "superseded" and any(map(span.overlaps, leaf.sources))]
