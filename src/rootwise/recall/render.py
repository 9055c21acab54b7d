"""The lines of a context, and their layout."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from rootwise.nodes import AnyNode, Leaf
from rootwise.recall.index import Index
from rootwise.records import SECOND_HAND, Message, Source
from rootwise.results import Item
from rootwise.roots.route import Activation
from rootwise.text.dates import day
from rootwise.text.safety import CLOSING, HEADINGS, OPENING, one_line

KEEP_IN_MIND, ABOUT, SAID, FOUND = HEADINGS
_NOT_IN_A_NAME = re.compile(r"[^\w' -]|^[\W_]+")


@dataclass(frozen=True, slots=True)
class Line:
    """One line, the item that it shows, and the lines that must stand above it."""

    text: str
    shown: str
    subject: AnyNode | Source
    headers: tuple[str, ...]


class Chosen(NamedTuple):
    line: Line
    tokens: int
    reason: str


def root_line(activation: Activation, *, with_rule: bool = True) -> Line:
    shown = one_line(f"{activation.root.area.title()}: {activation.rule if with_rule else ''}")
    return Line(shown, shown, activation.root, (KEEP_IN_MIND,))


def node_line(node: AnyNode, now: datetime, under: Line | None = None) -> Line:
    shown = one_line(node.text)
    headers = (*under.headers, under.text) if under else (ABOUT,)
    if not isinstance(node, Leaf):
        return Line(f"- {shown}", shown, node, headers)
    notes = [day(node.said_at)]
    if len(node.sources) > 1 and (last := day(max(source.at for source in node.sources))) != notes[0]:
        notes.append(f"again {last}")
    if all(source.origin in SECOND_HAND for source in node.sources):
        notes.append(node.sources[0].origin)
    if node.is_over(now):
        notes.append("probably over")
    mark = "[outdated] " if node.status == "superseded" else ""
    return Line(f"- {mark}{shown} ({', '.join(notes)})", shown, node, headers)


def passage_line(index: Index, span: Source) -> Line:
    message = index.messages[span.message_id]
    shown = one_line(index.quote(span))
    speaker = _NOT_IN_A_NAME.sub("", message.name or "")[:40].strip()
    if speaker.casefold() in ("", "user", "assistant", "system"):
        speaker = message.origin
    return Line(f"{speaker}: {_mark(index, span)}{shown}", shown, span, (SAID, day(span.at)))


def result_line(index: Index, result: Message, now: datetime) -> Line:
    """Another system's search result, which the index may not hold yet. One with no date has the present time."""
    span, shown = result.source(0, len(result.content)), one_line(result.content)
    synced = result.id in index.messages and index.messages[result.id].content == result.content
    mark = _mark(index, span) if synced else ""
    date = "" if result.at == now else f" ({day(result.at)})"
    return Line(f"- {mark}{shown}{date}", shown, span, (FOUND,))


def _mark(index: Index, span: Source) -> str:
    if not index.outdated_in(span) and not index.repeats_a_wrong_fact(span):
        return ""
    return "[partly outdated] " if any(leaf.active for leaf in index.leaves_in(span)) else "[outdated] "


def render(index: Index, chosen: Sequence[Chosen]) -> tuple[str, tuple[Item, ...]]:
    """Root memories first, then support paths, then messages in the order in which they were said."""
    lines, choices = [choice.line for choice in chosen], {id(choice.line): choice for choice in chosen}
    if not lines:
        return "", ()
    roots = [line for line in lines if line.headers == (KEEP_IN_MIND,)]
    said = [(line.subject, line) for line in lines if isinstance(line.subject, Source) and SAID in line.headers]
    said.sort(key=lambda pair: (pair[0].at, index.seq[pair[0].message_id], pair[0].start))
    placed = [(0, line) for root in roots for line in (root, *(n for n in lines if n.headers[1:] == (root.text,)))]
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
        return Item(subject.message_id, "message", line.shown, (subject,), tokens, reason)
    return Item(subject.id, subject.level, line.shown, index.tree.sources(subject), tokens, reason)
