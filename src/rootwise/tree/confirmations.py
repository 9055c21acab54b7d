"""The user's word that a fact still held at some time, so that nothing said before then retires it.

It is kept among the vetoes, as `DIGEST@TIME`. So it holds no text, is exported, and outlasts a rebuild.
"""

from datetime import UTC, datetime

from rootwise.nodes import Leaf
from rootwise.records import fingerprint
from rootwise.text.terms import words
from rootwise.tree.graph import Tree


def confirm(tree: Tree, fact: Leaf, at: datetime) -> None:
    tree.vetoes |= {prefix + _sortable(at) for prefix in _prefixes(fact)}


def outlasts(tree: Tree, fact: Leaf, rival: Leaf) -> bool:
    """Whether the user has confirmed the fact since its rival was first said."""
    prefixes, said = _prefixes(fact), _sortable(rival.said_at)
    return any(veto.startswith(prefixes) and veto.partition("@")[2] >= said for veto in tree.vetoes)


def _prefixes(fact: Leaf) -> tuple[str, ...]:
    """Any one will do: forgetting other words of its message moves a quote, and another reasoner may trim it."""
    return tuple(
        fingerprint("confirmed", source.message_id, mark, value) + "@"
        for source in fact.sources
        for mark, value in (("start", source.start), ("end", source.end), ("words", " ".join(words(fact.text))))
    )


def _sortable(at: datetime) -> str:
    return at.astimezone(UTC).isoformat(timespec="microseconds")
