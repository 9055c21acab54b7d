"""All that recall needs of one user, in memory, growing with each write."""

from collections.abc import Iterable, Sequence
from itertools import islice

from rootwise.models.maps import Maps
from rootwise.nodes import AnyNode, Leaf
from rootwise.recall.bearing import Bearings
from rootwise.recall.corpus import Corpus, Entry
from rootwise.records import IndexedMessage, Message, Source
from rootwise.text.passages import searchable
from rootwise.tree.graph import Tree
from rootwise.vectors import from_bytes, stack

# Loading in parts keeps the peak of memory near the final size.
_LOADED_AT_ONCE = 4096
_MESSAGE_BYTES = 1_000


class Index:
    def __init__(self, maps: Maps) -> None:
        self.messages: dict[str, Message] = {}
        self.seq: dict[str, int] = {}
        # For an assistant's message, the user's message that it answers.
        self.answers: dict[str, str] = {}
        self.tree = Tree()
        self.corpus = Corpus()
        self.bearings = Bearings(maps, self.tree)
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

    def outdated_in(self, span: Source) -> list[Leaf]:
        quoting = self.tree.quoting(span.message_id)
        return [leaf for leaf in quoting if leaf.status == "superseded" and any(map(span.overlaps, leaf.sources))]
