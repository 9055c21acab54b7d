"""All that recall needs of one user, in memory, growing with each write."""

from collections.abc import Iterable, Sequence
from itertools import islice

from rootwise.models.maps import Maps
from rootwise.recall.bearing import Bearings
from rootwise.recall.corpus import Corpus, Passage
from rootwise.records import Indexed, Message, Source, TreeNode
from rootwise.tree.graph import Tree
from rootwise.vectors import from_bytes, stack

# Loading in parts keeps the peak of memory near the final size.
_PART = 4096
_MESSAGE_BYTES = 1_000


class Index:
    def __init__(self, maps: Maps) -> None:
        self.messages: dict[str, Message] = {}
        self.order: dict[str, int] = {}
        # For an assistant's message, the user's message that it answers.
        self.answers: dict[str, str] = {}
        self.tree = Tree()
        self.corpus = Corpus()
        self.bearings = Bearings(maps)
        self._last_asked: dict[str | None, str] = {}
        self._message_bytes = 0

    @property
    def size(self) -> int:
        """Roughly the bytes held."""
        return self._message_bytes + self.tree.size

    def add_messages(self, stored: Iterable[Indexed]) -> None:
        remaining = iter(stored)
        while part := list(islice(remaining, _PART)):
            for indexed in part:
                self._note(indexed.message, indexed.seq)
                self._message_bytes += _MESSAGE_BYTES + 4 * len(indexed.message.content) + 3 * len(indexed.vectors)
            if passages := [Passage(m.message, span) for m in part for span in m.spans]:
                texts = [passage.message.content[slice(*passage.span)] for passage in passages]
                self.corpus.extend(
                    passages, texts, from_bytes(b"".join(m.vectors for m in part)).reshape(len(texts), -1)
                )

    def _note(self, message: Message, seq: int) -> None:
        self.messages[message.id], self.order[message.id] = message, seq
        if message.role == "user":
            self._last_asked[message.session_id] = message.id
        elif message.role == "assistant" and message.session_id in self._last_asked:
            self.answers[message.id] = self._last_asked[message.session_id]

    def add_nodes(self, nodes: Sequence[TreeNode]) -> None:
        leaves = [node for node in nodes if node.level == "leaf"]
        # A leaf in the user's own words is found through its message.
        rewritten = [leaf for leaf in leaves if not leaf.verbatim and leaf.id not in self.tree.nodes]
        self.tree.load(nodes)
        for start in range(0, len(leaves), _PART):
            self.bearings.update(leaves[start : start + _PART])
        if rewritten:
            firsts = [leaf.sources[0] for leaf in rewritten]
            passages = [
                Passage(self.messages[source.message_id], (source.start, source.end), leaf.id)
                for leaf, source in zip(rewritten, firsts, strict=True)
            ]
            self.corpus.extend(passages, [leaf.text for leaf in rewritten], stack([leaf.vector for leaf in rewritten]))

    def quote(self, source: Source) -> str:
        return self.messages[source.message_id].content[source.start : source.end]

    def leaves_in(self, span: Source) -> list[TreeNode]:
        """The leaves that quote any part of a span."""
        return [leaf for leaf in self.tree.find("message", span.message_id) if any(map(span.overlaps, leaf.sources))]

    def outdated_in(self, span: Source) -> list[TreeNode]:
        if not self.tree.count("outdated", span.message_id):
            return []
        return [leaf for leaf in self.leaves_in(span) if leaf.status == "superseded"]
