"""Prepares messages and nodes for search: their passages and vectors."""

from collections.abc import Sequence
from typing import TypeVar

from msgspec.structs import replace

from rootwise.embedding import Embedder, embed
from rootwise.models.encoder import MiniLM
from rootwise.nodes import AnyNode, Leaf, RootMemory
from rootwise.records import IndexedMessage, Message
from rootwise.text import terms
from rootwise.text.passages import searchable
from rootwise.text.spans import passages
from rootwise.vectors import to_bytes

_Node = TypeVar("_Node", bound=AnyNode)
_SEARCHABLE = ("user", "assistant", "other")


class Encoder:
    def __init__(self, embedder: Embedder, local: MiniLM) -> None:
        """`embedder` serves search, and `local` is the bundle's encoder, whose vectors the router reads."""
        self.embedder, self.local = embedder, local

    def messages(self, batch: Sequence[Message]) -> list[IndexedMessage]:
        """The messages with their passages and vectors, and as yet no `seq`."""
        spans = [passages(message.content) if message.role in _SEARCHABLE else () for message in batch]
        texts = [message.content[slice(*span)] for message, own in zip(batch, spans, strict=True) for span in own]
        vectors, start, indexed = embed(self.embedder, texts), 0, []
        for message, own in zip(batch, spans, strict=True):
            prepared = tuple(searchable(message, span) for span in own)
            indexed.append(IndexedMessage(message, 0, prepared, to_bytes(vectors[start : start + len(own)])))
            start += len(own)
        return indexed

    def nodes(self, batch: list[_Node]) -> list[_Node]:
        """The nodes with their vectors. Root memories have none, since they are reached through their leaves."""
        vectors = iter(embed(self.embedder, [node.text for node in batch if not isinstance(node, RootMemory)]))
        return [
            node if isinstance(node, RootMemory) else self._with_vectors(node, to_bytes(next(vectors)))
            for node in batch
        ]

    def forget_texts(self) -> None:
        """Drop the texts that are cached beside their vectors, and the words beside their stems."""
        self.local.clear_cache()
        terms.clear_cache()

    def _with_vectors(self, node: _Node, vector: bytes) -> _Node:
        if not isinstance(node, Leaf):
            return replace(node, vector=vector)
        # The local reasoner picks its triggers by the text's own vector, so they would add nothing.
        texts = [node.text] if node.verbatim else [node.text, *node.triggers]
        return replace(node, vector=vector, router_vectors=to_bytes(embed(self.local, texts)))
