"""Turns a reasoner's evidence into a dated leaf."""

from datetime import datetime, timedelta

from rootwise.nodes import DECISIVE, THE_USER, Leaf
from rootwise.reasoning.protocol import Evidence
from rootwise.records import Message, Period, wall_clock
from rootwise.text.dates import Tense, looks_ahead, mentioned_period, stated_duration, tells_a_beginning
from rootwise.tree.graph import node_id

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
        verbatim=evidence.verbatim,
        themes=evidence.themes,
        theme_chances=evidence.theme_chances,
        triggers=evidence.triggers,
    )


def _tense(evidence: Evidence, quote: str) -> Tense:
    if evidence.kind == "goal" or looks_ahead(quote):
        return "future"
    return "nearest" if evidence.passing else "past"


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
