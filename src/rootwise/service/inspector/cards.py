"""Nodes and messages in the short forms that the page lists."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta, timezone

from rootwise.contract.inspector_results import Card, Excerpt, Some
from rootwise.nodes import AnyNode, Leaf
from rootwise.recall.index import Index
from rootwise.records import Message, Span

# The characters shown on each side of a quote.
_AROUND = 120


def card(index: Index, node: AnyNode) -> Card:
    replacement = _card_alone(index, index.tree[node.superseded_by]) if node.superseded_by else None
    return replace(_card_alone(index, node), replaced_by=replacement)


def _card_alone(index: Index, node: AnyNode) -> Card:
    plain = Card(node.id, node.level, node.kind, node.text, node.as_of, node.scope, node.area)
    if isinstance(node, Leaf):
        said = said_at(index.messages[node.sources[0].message_id])
        plain = replace(plain, at=said, attribute=node.attribute, decisive=node.decisive)
    return replace(plain, confidence=node.confidence, status=node.status)


def some_cards(index: Index, nodes: Sequence[AnyNode], most: int, offset: int = 0) -> Some[Card]:
    return Some([card(index, node) for node in nodes[offset : offset + most]], len(nodes))


def message_card(message: Message) -> Card:
    said = said_at(message)
    return Card(message.id, "message", message.origin, message.content, said, message.scope, speaker=message.name)


def excerpt(message: Message, text: str, span: Span) -> Excerpt:
    """`text` is the message's content, or that with its secrets masked."""
    start, end = span
    before, after = text[max(0, start - _AROUND) : start], text[end : end + _AROUND]
    if start > _AROUND:
        before = "…" + before.partition(" ")[2]
    if end + _AROUND < len(text):
        after = (after.rpartition(" ")[0] or after) + "…"
    return Excerpt(message.id, said_at(message), message.origin, message.name, before, text[start:end], after)


def said_at(message: Message) -> datetime:
    return message.at.astimezone(timezone(timedelta(minutes=message.utc_offset)))


def latest_first(leaves: Sequence[Leaf]) -> list[Leaf]:
    return sorted(leaves, key=lambda leaf: (leaf.said_at, leaf.position), reverse=True)


def word_patterns(words: str | None) -> list[re.Pattern[str]]:
    """A word matches from the start of a longer one. Scripts that have no spaces match anywhere."""
    wanted = [word.strip("\"'“”.,?!") or word for word in (words or "").split()]
    return [re.compile(rf"(?<![a-z]){re.escape(word)}", re.IGNORECASE) for word in wanted]
