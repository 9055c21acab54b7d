"""Task: find the leaves in the user's messages."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Literal, NamedTuple

from rootwise.nodes import SOMEONE_ELSE, THE_USER
from rootwise.reasoning.llm.client import Task
from rootwise.reasoning.llm.guards import LONGEST_SENTENCE, departs, locate, support
from rootwise.reasoning.llm.replies import Shape, pick
from rootwise.reasoning.local.second_opinion import SecondOpinion
from rootwise.reasoning.protocol import Evidence, Meter, Turn
from rootwise.records import Area, Attribute, Emotion, LeafKind, Span, wall_clock
from rootwise.text.periods import iso_period
from rootwise.text.spans import clauses, passages

INSTRUCTIONS = """\
You keep the long-term memory of an assistant. From the numbered messages, record what the user reveals about their \
own life and the people in it: circumstances, limits, tastes, aims and the motives behind them, routines, and things \
they did, small episodes included. Facts are often dropped in passing, inside a task. Entries with no number only \
show what a reply refers to. An entry from "a note about the user" was written by someone else, often in the third \
person: its subject, even when named, is the user and not another person. Every such note holds a fact.

Record nothing from general questions, the task in hand, hypotheticals, role-play, fiction, other people's pasted \
text, code or secrets. Health, religion, politics, sexuality and ethnicity are recorded only in the terms the user \
stated. Many messages hold nothing.

For each fact:
- message: its number.
- quote: the words that state it, copied exactly from that message, in one piece.
- text: the fact as one short sentence that stands alone, in the user's language, reusing the user's own words and \
adding no conclusion. Leave out the subject when it is the user, and name anyone else. Turn relative times into \
dates, no more exact than the user was. Facts that could change separately get separate entries; one episode stays \
one entry.
- kind: boundary is a hard limit, such as an allergy, a vow or a prohibition. role is a job, duty or routine. \
instruction tells the assistant how to behave from now on, or not to bring a topic up.
- importance: 3 if an answer that ignored it could be harmful, impossible or plainly unwanted, as with a limit, a \
serious state, a main goal or a change of work or identity; 2 if answers should be tailored to it, as with a taste \
or a plan; 1 if it is colour.
- attribute: set only when the fact gives the user's own present value of that attribute. household is their \
children, pets and whom they live with.
- about_other: whether the fact is about someone else.
- happened: the date of a past or planned event, as YYYY-MM-DD, YYYY-MM or YYYY, or "" if unknown.
- ends: when a plan or a passing state will probably be over, in the same form, or "" if it lasts.
- triggers: situations in which the fact should change an answer although the request would not mention it. Think \
through its practical, legal, medical and money consequences, and name concrete activities and things. Each is a \
short phrase that can follow "when", in the user's language. Give 8 for importance 3, 3 for importance 2, and none \
for 1."""

_EARLIER_CHARS = 700
_WELL_BORNE, _PARTLY_BORNE = 0.6, 0.25
_MOST_LEAVES_A_CLAUSE, _MOST_TRIGGERS, _LONGEST_TRIGGER = 3, 8, 100


class Leaf(Shape):
    message: int
    quote: str
    text: str
    kind: LeafKind
    area: Area
    importance: Literal["1", "2", "3"]
    emotion: Emotion
    attribute: Attribute
    about_other: bool
    happened: str
    ends: str
    triggers: list[str]


class Reply(Shape):
    leaves: list[Leaf]


class Piece(NamedTuple):
    """A turn, or part of one that is too long for a prompt."""

    turn: Turn
    span: Span

    @property
    def text(self) -> str:
        return self.turn.message.content[slice(*self.span)]


def pieces(turn: Turn, size: int) -> Iterator[Piece]:
    start = 0
    for first, end in passages(turn.message.content):
        if end - start > size and first > start:
            yield Piece(turn, (start, first))
            start = first
    yield Piece(turn, (start, len(turn.message.content)))


def plan(batch: Sequence[Piece], check: SecondOpinion, meter: Meter) -> Task[Reply, list[tuple[str, Evidence]]]:
    entries: list[dict[str, object]] = []
    shown = {piece.turn.message.id for piece in batch}
    for number, piece in enumerate(batch, 1):
        entries += [{"from": m.role, "text": _clipped(m.content)} for m in piece.turn.recent if m.id not in shown]
        shown.update(message.id for message in piece.turn.recent)
        message = piece.turn.message
        speaker = "user" if message.origin == "user" else "a note about the user"
        entries.append(
            {"number": number, "from": speaker, "date": f"{wall_clock(message):%a %Y-%m-%d}", "text": piece.text}
        )

    def read(reply: Reply) -> list[tuple[str, Evidence]]:
        found = []
        for leaf in reply.leaves:
            for piece in pick(batch, [leaf.message], meter):
                if evidence := _checked(leaf, piece, check, meter):
                    found.append((piece.turn.message.id, evidence))
        return found

    room = 1000 + sum(300 + len(piece.text) for piece in batch)
    most_leaves = _MOST_LEAVES_A_CLAUSE * sum(len(clauses(piece.text)) or 1 for piece in batch)
    return Task(INSTRUCTIONS, entries, Reply, room, read, {"leaves": most_leaves, "triggers": _MOST_TRIGGERS})


def _clipped(text: str) -> str:
    half = _EARLIER_CHARS // 2
    return text if len(text) <= _EARLIER_CHARS else f"{text[:half]} … {text[-half:]}"


def _checked(leaf: Leaf, piece: Piece, check: SecondOpinion, meter: Meter) -> Evidence | None:
    """A leaf needs a real quote that bears it out. If its wording strays, the user's own words become its text."""
    # Weak models put the quote in the text's field.
    message, found = piece.turn.message, locate(leaf.quote, piece.text) or locate(leaf.text, piece.text)
    if found is None or len(leaf.text) > LONGEST_SENTENCE:
        meter.dropped += 1
        return None
    span = piece.span[0] + found[0], piece.span[0] + found[1]
    quote = message.content[slice(*span)]
    setting = " ".join([piece.text, message.name or "", *(earlier.content for earlier in piece.turn.recent)])
    borne, departed = support(leaf.text, quote, setting), departs(leaf.text, quote, setting)
    faithful = borne >= _WELL_BORNE and not departed
    answers = any(earlier.role == "assistant" for earlier in piece.turn.recent) and len(piece.text) < 60
    junk = message.origin == "user" and not answers and check.surely_junk(piece.turn, span)
    meter.dropped += junk or not faithful
    if junk or borne < _PARTLY_BORNE:
        return None
    if not faithful:
        if (alone := check.standing_alone(piece.turn, span)) is None:
            return None
        span, quote = alone, message.content[slice(*alone)]
    triggers = [trigger for trigger in leaf.triggers if 0 < len(trigger) <= _LONGEST_TRIGGER and not departed]
    ends = iso_period(leaf.ends)
    return Evidence(
        text=leaf.text if faithful else quote,
        span=span,
        kind=leaf.kind,
        area=leaf.area,
        importance=(int(leaf.importance) - 1) / 2,
        worth_showing=leaf.importance != "1" or leaf.attribute != "none",
        emotion=leaf.emotion,
        attribute="none" if not answers and check.surely_not_about(quote, leaf.attribute) else leaf.attribute,
        subject=SOMEONE_ELSE if leaf.about_other else THE_USER,
        applies=check.where_it_applies(quote) if leaf.kind == "instruction" else "always",
        happened=iso_period(leaf.happened),
        # Weak models copy the message's own date, which would end a lasting fact overnight.
        expected_end=ends.end if ends and ends.end - wall_clock(message) > timedelta(1) else None,
        triggers=tuple(dict.fromkeys(triggers))[:_MOST_TRIGGERS],
    )
