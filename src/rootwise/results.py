"""What the facade returns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from rootwise.records import Level, Source, Standing
from rootwise.text.dates import day
from rootwise.text.safety import one_line

# Called with a stage's name, how much of it is done, and its size if that is known.
Progress = Callable[[str, int, int | None], object]


@dataclass(frozen=True)
class Usage:
    """What one operation cost in model calls and tokens."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls, self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens
        )


@dataclass(frozen=True)
class Quote:
    text: str
    source: Source


@dataclass(frozen=True)
class Receipt:
    """What a write did, mostly as ids.

    After a forget, `mentions` are the other messages that still tell of the thing, and `restored` are the facts that
    hold again now that their replacement is gone. In a dry run, `quotes` is all the text that would go.
    """

    message_ids: tuple[str, ...] = ()
    known: tuple[str, ...] = ()
    created: tuple[str, ...] = ()
    superseded: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    pending: int = 0
    usage: Usage = field(default_factory=Usage)
    mentions: tuple[str, ...] = ()
    restored: tuple[str, ...] = ()
    quotes: tuple[Quote, ...] = ()


@dataclass(frozen=True)
class Speaker:
    """Someone who speaks in an import. One with no name goes by their role."""

    name: str
    messages: int
    is_user: bool


@dataclass(frozen=True)
class ImportReport:
    """What an import found, and counts of messages. In a dry run `usage` is an estimate.

    `problems` locates the first 100 skipped records, and `left_out` names each file that gave no message, with the
    reason. `undated` messages get the time of the import. `repaired` counts the messages that an earlier import had
    misread, which this one took back. `undo_import` takes the `id`.
    """

    formats: tuple[str, ...]
    added: int
    known: int
    skipped: int
    problems: tuple[str, ...]
    usage: Usage
    id: str = ""
    speakers: tuple[Speaker, ...] = ()
    first_at: datetime | None = None
    last_at: datetime | None = None
    samples: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    unread_dates: tuple[str, ...] = ()
    undated: int = 0
    repaired: int = 0


@dataclass(frozen=True)
class Node:
    """A leaf, pattern, claim or root memory. `supports` and `conflicts` are the ids of its direct evidence."""

    id: str
    level: Level
    kind: str
    area: str
    emotion: str
    text: str
    confidence: float
    status: Standing
    sources: tuple[Source, ...]
    valid_from: datetime
    valid_to: datetime | None
    expected_end: datetime | None
    superseded_by: str | None
    supports: tuple[str, ...]
    conflicts: tuple[str, ...]
    triggers: tuple[str, ...]
    scope: str | None = None


@dataclass(frozen=True)
class Item:
    """One piece of a context. Its `text` stands word for word in `Context.text`, at a cost of about `tokens`."""

    id: str
    level: Level
    text: str
    sources: tuple[Source, ...]
    tokens: int
    reason: str
    # Its whole line, with the speaker, dates and marks.
    line: str = ""


@dataclass(frozen=True)
class Context:
    """Text for a prompt. When `degraded`, a fallback made it, and `warning` says why."""

    text: str
    tokens: int
    items: tuple[Item, ...]
    degraded: bool = False
    warning: str | None = None
    usage: Usage = field(default_factory=Usage)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Match:
    """A node, or a passage of a message. `score` orders the matches of one search."""

    id: str
    level: Level
    text: str
    sources: tuple[Source, ...]
    score: float
    outdated: bool


@dataclass(frozen=True)
class Person:
    """Someone in the user's life, or a pet. `name` is None until the user has given one."""

    name: str | None
    relation: str
    leaves: tuple[Node, ...]


@dataclass(frozen=True)
class Answer:
    """A model's answer. A mark such as `[2]` in the text refers to `citations[1]`."""

    text: str
    citations: tuple[Item, ...]
    context: Context
    usage: Usage

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Explanation:
    """A node, the paths from it down to dated quotes, and its confidence after each occasion."""

    node: Node
    quotes: tuple[Quote, ...] = ()
    supports: tuple["Explanation", ...] = ()
    conflicts: tuple["Explanation", ...] = ()
    replaced: tuple["Explanation", ...] = ()
    history: tuple[tuple[datetime, float], ...] = ()
    reason: str = ""

    def __str__(self) -> str:
        lines = list(self._lines(""))
        if len(self.history) > 1:
            steps = [f"{confidence:.0%} ({day(at)})" for at, confidence in self.history]
            lines.append("Confidence: " + " → ".join(steps if len(steps) <= 6 else [*steps[:2], "…", *steps[-3:]]))
        return "\n".join(lines)

    def _lines(self, relation: str) -> Iterator[str]:
        node = self.node
        facts = [node.kind.replace("_", " ")]
        if node.level != "message":
            facts.append(f"{node.confidence:.0%}")
        if node.valid_to:
            facts.append(f"{node.status} {day(node.valid_to)}")
        yield f"{relation}{node.level.replace('_', ' ')} {one_line(node.id)} ({', '.join(facts)})"
        branches = [[_quoted(quote)] for quote in self.quotes]
        for label, children in (("", self.supports), ("against: ", self.conflicts), ("replaces: ", self.replaced)):
            branches += [list(child._lines(label)) for child in children]
        indent = "│  " if branches else "   "
        if all(quote.text != node.text for quote in self.quotes):
            yield indent + one_line(node.text)
        if self.reason:
            yield indent + one_line(self.reason)
        for index, (first, *rest) in enumerate(branches, 1):
            last = index == len(branches)
            yield ("└─ " if last else "├─ ") + first
            yield from (("   " if last else "│  ") + line for line in rest)


def _quoted(quote: Quote) -> str:
    origin = "" if quote.source.origin == "user" else f", {quote.source.origin}"
    return f"{day(quote.source.at)}{origin}: “{one_line(quote.text)}”"


@dataclass(frozen=True)
class Status:
    """One user's counts. `failed` messages are pending ones that a model could not handle, and `dropped` counts the
    parts of its replies that were thrown away as unfounded. `bundle` is the version of the local models that began the
    tree, and `rebuild_advised` says that `rebuild` would use better ones."""

    user_id: str
    messages: int
    pending: int
    failed: int
    dropped: int
    nodes: dict[str, int]
    encoder: str
    bundle: int = 1
    rebuild_advised: bool = False
