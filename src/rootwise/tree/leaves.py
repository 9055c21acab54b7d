"""Turns a reasoner's evidence into a dated leaf."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from rootwise.nodes import DECISIVE, THE_USER, Leaf, Someone
from rootwise.reasoning.protocol import Evidence, Turn
from rootwise.records import SECOND_HAND, Message, Period, wall_clock
from rootwise.text.language import speaks_of_self
from rootwise.text.periods import Tense, looks_ahead, mentioned_period, stated_duration, tells_a_beginning, tense_of
from rootwise.text.relations import introductions
from rootwise.tree.graph import node_id
from rootwise.tree.people import People

# How long a passing state lasts, when no end is given.
PASSING_TIME = timedelta(30)
# A pregnancy or a broken leg is taken to last this many times as long.
_SERIOUS_LASTS = 9


def make_leaf(message: Message, evidence: Evidence) -> Leaf:
    """Relative dates resolve against the message's own time. What lies ahead is known from when it was said."""
    quote = message.content[slice(*evidence.span)]
    period = evidence.happened or mentioned_period(quote, wall_clock(message), _tense(evidence, quote))
    start, end = period or (message.at, message.at)
    # "Since May" and "a vegan from 2015" tell when something began, and that it holds as it is said.
    ongoing = evidence.kind != "event" or tells_a_beginning(quote)
    return Leaf(
        id=node_id("leaf", message.id, evidence.span, evidence.text),
        kind=evidence.kind,
        area=evidence.area,
        text=evidence.text,
        valid_from=min(start, message.at),
        as_of=message.at if ongoing else min(end, message.at),
        expected_end=evidence.expected_end or _expected_end(message, evidence, period),
        period=period,
        utc_offset=message.utc_offset,
        sources=(message.source(*evidence.span),),
        importance=round(evidence.importance, 3),
        worth_showing=evidence.worth_showing,
        emotion=evidence.emotion,
        attribute=evidence.attribute if evidence.subject == THE_USER else "none",
        subject=evidence.subject,
        applies=evidence.applies if evidence.kind == "instruction" else "always",
        verbatim=evidence.verbatim,
        themes=evidence.themes,
        theme_chances=evidence.theme_chances,
        triggers=evidence.triggers,
        scope=message.scope,
    )


def with_its_people(leaf: Leaf, turn: Turn, people: People) -> Leaf:
    """The leaf with the names that its message gives, and with whom it means by "she" or "he"."""
    content, source = turn.message.content, leaf.sources[0]
    before = [*(said.content for said in turn.recent if said.role == "user"), content[: source.start]]
    introduced = introductions(" ".join([*before[:-1], content]))
    people = people.including(introduced)
    quote = content[source.start : source.end]
    meant = people.antecedent(quote, before)
    if meant is None and leaf.subject != THE_USER and not people.mentioned(leaf.text):
        # A model leaves out "my", and a note-taker leaves out the subject.
        meant = next((someone for text in (quote, before[-1]) for _, someone in people.mentioned(text)[-1:]), None)
    if meant and (leaf.subject != THE_USER or not speaks_of_self(quote)) and turn.message.origin not in SECOND_HAND:
        leaf = replace(leaf, subject=meant.label, attribute="none")
    concerned = {*people.in_leaf(leaf), *(someone for _, someone in people.mentioned(quote))}
    return replace(leaf, introduces=tuple(pair for pair in introduced if Someone(*pair) in concerned))


def _tense(evidence: Evidence, quote: str) -> Tense:
    if evidence.kind == "goal" or looks_ahead(quote):
        return "future"
    return tense_of(quote) if evidence.passing or evidence.kind == "event" else "past"


def _expected_end(message: Message, evidence: Evidence, period: Period | None) -> datetime | None:
    """A plan is over when its time has passed, and a passing state when it has probably run its course."""
    if evidence.kind in ("boundary", "instruction"):
        return None
    ahead = period is not None and period.start > wall_clock(message)
    if period and ahead and (evidence.passing or evidence.kind in ("goal", "event")):
        # What is serious, such as an operation, goes on mattering after its date.
        return period.end + PASSING_TIME if evidence.importance >= DECISIVE else period.end
    if not evidence.passing:
        return None
    usual = PASSING_TIME * _SERIOUS_LASTS if evidence.importance >= DECISIVE else PASSING_TIME
    return message.at + (stated_duration(message.content[slice(*evidence.span)]) or usual)
