"""Gives messages and nodes the vectors that they are stored with."""

from collections.abc import Sequence
from dataclasses import replace

from rootwise.embedding import Embedder, embed
from rootwise.errors import StoreError
from rootwise.records import Indexed, Message, TreeNode
from rootwise.text.spans import passages
from rootwise.vectors import to_bytes

_SEARCHABLE = ("user", "assistant", "other")


class Encoder:
    def __init__(self, embedder: Embedder, local: Embedder) -> None:
        """`embedder` serves search, and `local` is the bundle's encoder, whose vectors the small maps read."""
        self.embedder, self._local = embedder, local

    def require(self, stored: str | None) -> None:
        """Refuse to mix this embedder's vectors with another's."""
        if stored not in (None, self.embedder.name):
            raise StoreError(
                f"This store was indexed with the encoder {stored}, not {self.embedder.name}. Open it with that "
                "encoder, or run `rootwise reindex` (in Python, Memory.reindex) to switch."
            )

    def messages(self, batch: Sequence[Message]) -> list[Indexed]:
        """The messages with their passages. Their `seq` is yet to be set."""
        spans = [passages(message.content) if message.role in _SEARCHABLE else () for message in batch]
        texts = [message.content[slice(*span)] for message, own in zip(batch, spans, strict=True) for span in own]
        vectors = map(to_bytes, embed(self.embedder, texts))
        return [
            Indexed(message, 0, own, b"".join(next(vectors) for _ in own))
            for message, own in zip(batch, spans, strict=True)
        ]

    def nodes(self, batch: Sequence[TreeNode]) -> list[TreeNode]:
        vectors = embed(self.embedder, [node.text for node in batch])
        return [
            replace(node, vector=to_bytes(vector), cues=to_bytes(embed(self._local, _cue_texts(node))))
            for node, vector in zip(batch, vectors, strict=True)
        ]


def _cue_texts(node: TreeNode) -> list[str]:
    if node.level != "leaf":
        return []
    # The local reasoner derives its triggers from the text's own vector, so they would add nothing.
    return [node.text] if node.verbatim else [node.text, *node.triggers]
