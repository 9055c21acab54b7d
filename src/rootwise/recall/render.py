"""The layout of a context."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rootwise.recall.index import Index
from rootwise.recall.lines import ABOUT, FOUND, INSTRUCTIONS, KEEP_IN_MIND, SAID, Line
from rootwise.records import Source
from rootwise.results import Item
from rootwise.text.safety import CLOSING, OPENING


class Chosen(NamedTuple):
    line: Line
    tokens: int
    reason: str


def render(index: Index, chosen: Sequence[Chosen]) -> tuple[str, tuple[Item, ...]]:
    """Instructions, root memories, support paths, and then messages in the order in which they were said."""
    lines, choices = [choice.line for choice in chosen], {id(choice.line): choice for choice in chosen}
    if not lines:
        return "", ()
    roots = [line for line in lines if line.headers == (KEEP_IN_MIND,)]
    said = [(line.subject, line) for line in lines if isinstance(line.subject, Source) and SAID in line.headers]
    said.sort(key=lambda pair: (pair[0].at, index.seq[pair[0].message_id], pair[0].start))
    placed = [(0, line) for line in lines if line.headers == (INSTRUCTIONS,)]
    placed += [(0, line) for root in roots for line in (root, *(n for n in lines if n.headers[1:] == (root.text,)))]
    placed += _nested(index, [line for line in lines if line.headers == (ABOUT,)])
    placed += [(0, line) for _, line in said] + [(0, line) for line in lines if line.headers == (FOUND,)]
    text, written = [OPENING], {root.text for root in roots}
    for depth, line in placed:
        text += [header for header in line.headers if header not in written]
        written.update(line.headers)
        text.append("  " * depth + line.text)
    return "\n".join([*text, CLOSING]), tuple(_item(index, *choices[id(line)]) for _, line in placed)


def _nested(index: Index, lines: Sequence[Line]) -> Iterator[tuple[int, Line]]:
    """Each node under the first chosen one that it supports or gave way to."""
    nodes = {line.subject.id: (line.subject, line) for line in lines if not isinstance(line.subject, Source)}
    parent = {id_: node.superseded_by for id_, (node, _) in nodes.items() if node.superseded_by in nodes}
    for id_, (node, _) in nodes.items():
        for link in node.links:
            if link.weight > 0 and link.child in nodes and nodes[link.child][0].active:
                parent.setdefault(link.child, id_)
    children = defaultdict(list)
    for id_ in nodes:
        children[parent.get(id_)].append(id_)

    def descend(id_: str, depth: int) -> Iterator[tuple[int, Line]]:
        yield depth, nodes[id_][1]
        for child in sorted(children[id_], key=lambda child: nodes[child][0].as_of):
            yield from descend(child, depth + 1)

    for id_ in children[None]:
        yield from descend(id_, 0)


def _item(index: Index, line: Line, tokens: int, reason: str) -> Item:
    subject = line.subject
    if isinstance(subject, Source):
        return Item(subject.message_id, "message", line.shown, line.quoted, tokens, reason, line.text)
    return Item(subject.id, subject.level, line.shown, index.tree.sources(subject), tokens, reason, line.text)
