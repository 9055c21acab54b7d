"""The lines of a context: how a node or a passage is worded, dated and marked."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from rootwise.nodes import SOMEONE_ELSE, THE_USER, AnyNode, Leaf
from rootwise.recall.index import Index
from rootwise.records import Message, Period, Source, wall_clock
from rootwise.roots.route import Activation
from rootwise.text.dates import day
from rootwise.text.periods import first_mention, period_name
from rootwise.text.safety import HEADINGS, one_line
from rootwise.text.secrets import masked

KEEP_IN_MIND, ABOUT, SAID, FOUND, INSTRUCTIONS = HEADINGS
_NOT_IN_A_NAME = re.compile(r"[^\w' -]|^[\W_]+")


@dataclass(frozen=True, slots=True)
class Line:
    """One line, the item that it shows, and the lines that must stand above it."""

    text: str
    shown: str
    subject: AnyNode | Source
    headers: tuple[str, ...]
    # The spans that it shows, word for word or as a model restated them.
    quoted: tuple[Source, ...] = ()
    # The root memory that it is evidence for.
    under: "Line | None" = None

    @property
    def identity(self) -> object:
        """Two messages in the same words are one line."""
        return (self.text, self.headers) if isinstance(self.subject, Source) else (self.subject.id,)


def root_line(activation: Activation, *, with_rule: bool = True) -> Line:
    shown = one_line(f"{activation.root.area.title()}: {activation.rule if with_rule else ''}")
    return Line(shown, shown, activation.root, (KEEP_IN_MIND,))


def node_line(index: Index, node: AnyNode, now: datetime, under: Line | None = None) -> Line:
    shown = one_line(masked(node.text))
    headers = (*under.headers, under.text) if under else (ABOUT,)
    if not isinstance(node, Leaf):
        return Line(f"- {shown}", shown, node, headers)
    quoted = node.sources
    # What an assistant reported is worded as the user would say it, and must not pass for their own word.
    origin = ["reported"] if not node.stated_by_user and node.sources[0].origin == "reported" else []
    if node.kind == "instruction" and node.active and not under:
        return Line(f"- {shown}{_in_brackets(origin, '()')}", shown, node, (INSTRUCTIONS,), quoted)
    first, *later = sorted((index.messages[source.message_id] for source in node.sources), key=lambda said: said.at)
    notes = [day(wall_clock(first))]
    if later and (last := day(wall_clock(later[-1]))) != notes[0]:
        notes.append(f"again {last}")
    notes += [*origin, *_about(node, shown)]
    if node.verbatim and node.period and (mention := first_mention(node.text, wall_clock(first))) and mention.relative:
        notes += [f"meaning {name}" for name in _name_unless_that_day(node.period, first)]
    if node.is_over(now):
        notes.append("over" if node.period and node.period.start > wall_clock(first) else "probably over")
    mark = "[outdated] " if node.status == "superseded" else ""
    return Line(f"- {mark}{shown} ({', '.join(notes)})", shown, node, headers, quoted, under)


def passage_line(index: Index, spans: Sequence[Source], now: datetime, mark: str = "") -> Line:
    """The spans are parts of one message, in order."""
    message = index.messages[spans[0].message_id]
    shown = " … ".join(one_line(index.masked_quote(span)) for span in spans)
    speaker = _NOT_IN_A_NAME.sub("", message.name or "")[:40].strip()
    if speaker.casefold() in ("", "user", "assistant", "system"):
        speaker = message.origin
    notes = [note for span in spans for leaf in index.leaves_in(span) for note in _about(leaf, shown)]
    notes += _resolved_time(index, spans[0], shown, now)
    text = f"{speaker}: {_mark(index, spans) or mark}{shown}{_in_brackets(list(dict.fromkeys(notes)), '[]')}"
    return Line(text, shown, spans[0], (SAID, day(wall_clock(message))), tuple(spans))


def result_line(index: Index, result: Message, now: datetime) -> Line:
    """Another system's search result, which the index may not hold yet. One with no date has the present time."""
    span, shown = result.source(0, len(result.content)), one_line(masked(result.content))
    synced = result.id in index.messages and index.messages[result.id].content == result.content
    mark = _mark(index, [span]) if synced else ""
    date = "" if result.at == now else f" ({day(result.at)})"
    return Line(f"- {mark}{shown}{date}", shown, span, (FOUND,), (span,))


def _in_brackets(notes: Sequence[str], brackets: str) -> str:
    return f" {brackets[0]}{', '.join(notes)}{brackets[1]}" if notes else ""


def _about(leaf: Leaf, shown: str) -> Iterator[str]:
    """Whom "she" or "he" means."""
    if leaf.subject not in (THE_USER, SOMEONE_ELSE) and leaf.subject.removeprefix("my ").lower() not in shown.lower():
        yield f"about {one_line(leaf.subject)}"


def _name_unless_that_day(period: Period, message: Message) -> list[str]:
    said = wall_clock(message)
    return [] if period.start <= said < period.end else [period_name(period, said)]


def _resolved_time(index: Index, span: Source, shown: str, now: datetime) -> list[str]:
    """What a person meant by words such as "next Tuesday", and whether a time that was ahead has passed."""
    message = index.messages[span.message_id]
    passage = index.corpus.entries[index.corpus.row_of(span)].passage
    if passage.mentions_to == passage.mentions_from or not (mention := first_mention(shown, wall_clock(message))):
        return []
    notes = _name_unless_that_day(mention.period, message) if mention.relative else []
    was_ahead = wall_clock(message) < mention.period.start
    return [*notes, "now past"] if was_ahead and mention.period.end <= index.wall_clock(now) else notes


def _mark(index: Index, spans: Sequence[Source]) -> str:
    if not any(index.outdated_in(span) or index.repeats_a_wrong_fact(span) for span in spans):
        return ""
    holds = any(leaf.active for span in spans for leaf in index.leaves_in(span))
    return "[partly outdated] " if holds else "[outdated] "
