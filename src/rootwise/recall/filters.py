"""Narrows a recall by scope, time, metadata, session and life area."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np

from rootwise.nodes import AnyNode, Leaf
from rootwise.recall.index import Index
from rootwise.records import Message, Source


@dataclass(frozen=True)
class Filter:
    since: datetime | None = None
    until: datetime | None = None
    where: Mapping[str, Any] = field(default_factory=dict)
    exclude_session: str | None = None
    exclude_areas: frozenset[str] = frozenset()
    scope: str | None = None

    def reaches(self, scope: str | None) -> bool:
        return scope is None or scope == self.scope

    @property
    def narrows(self) -> bool:
        return bool(self.since or self.until or self.where)

    def passage_mask(self, index: Index) -> np.ndarray | None:
        """Which passages may be ranked, or None for all."""
        masks = [index.corpus.seen_from(self.scope)] if index.corpus.has_scopes else []
        if self.exclude_session is not None:
            masks.append(~index.corpus.in_session(self.exclude_session))
        if self.narrows:
            masks.append(np.array([self._within(entry.message) for entry in index.corpus.entries], bool))
        return np.logical_and.reduce(masks) if masks else None

    def leaf_mask(self, index: Index) -> np.ndarray | None:
        masks = [index.corpus.seen_from(self.scope)[index.leaf_rows()]] if index.corpus.has_scopes else []
        if self.narrows:
            masks.append(
                np.array([self._said_within(index, index.tree.leaf(id_)) for id_ in index.tree.leaf_ids], bool)
            )
        return np.logical_and.reduce(masks) if masks else None

    def allows_span(self, index: Index, span: Source) -> bool:
        """A life area takes with it the words that its leaves quote, and the assistant's replies to them."""
        message = index.messages[span.message_id]
        in_the_prompt = self.exclude_session is not None and message.session_id == self.exclude_session
        if in_the_prompt or not self.reaches(message.scope) or (self.narrows and not self._within(message)):
            return False
        if not self.exclude_areas:
            return True
        answered = index.tree.quoting(index.answers.get(span.message_id, ""))
        return all(leaf.area not in self.exclude_areas for leaf in (*index.leaves_in(span), *answered))

    def allows(self, index: Index, node: AnyNode) -> bool:
        """An inference may tell of any of its evidence, so all of that must be inside the filter."""
        if not self.reaches(node.scope):
            return False
        if not (self.narrows or self.exclude_areas or self.exclude_session):
            return True
        leaves = index.tree.leaves(node)
        return all(leaf.area not in self.exclude_areas and self._said_within(index, leaf) for leaf in leaves) and (
            self.exclude_session is None or any(s.session_id != self.exclude_session for n in leaves for s in n.sources)
        )

    def _said_within(self, index: Index, leaf: Leaf) -> bool:
        return not self.narrows or any(self._within(index.messages[source.message_id]) for source in leaf.sources)

    def _within(self, message: Message) -> bool:
        return (
            (self.since is None or message.at >= self.since)
            and (self.until is None or message.at <= self.until)
            and all(_has(message.metadata, key, wanted) for key, wanted in self.where.items())
        )


def _has(metadata: Mapping[str, Any], key: str, wanted: object) -> bool:
    """A list asks for any of its values, or for that very list."""
    return key in metadata and (metadata[key] == wanted or (isinstance(wanted, list) and metadata[key] in wanted))
