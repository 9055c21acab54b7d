"""Turns a reasoner's evidence into a dated leaf."""

from datetime import datetime, timedelta

from rootwise.config import Config
from rootwise.reasoning.protocol import Evidence
from rootwise.records import DECISIVE, Message, TreeNode, wall_clock
from rootwise.text.dates import Period, Tense, looks_ahead, mentioned_period, stated_duration
from rootwise.tree.graph import node_id

# A pregnancy or a broken leg is taken to last this many times as long as a cold, when no end is given.
_SERIOUS_LASTS = 9


def make_leaf(message: Message, evidence: Evidence, config: Config) -> TreeNode:
    """Relative dates resolve against the message's own time. What lies ahead is known from when it was said."""
    quote = message.content[slice(*evidence.span)]
    period = evidence.happened or mentioned_period(quote, wall_clock(message), _tense(evidence, quote))
    start, end = period or (message.at, message.at)
    # "Since May" and "a vegan from 2015" tell when something began, and that it holds as it is said.
    ongoing = evidence.kind != "event" or "since" in quote.lower()
    return TreeNode(
        id=node_id("leaf", message.id, evidence.span, evidence.text),
        level="leaf",
        kind=evidence.kind,
        area=evidence.area,
        text=evidence.text,
        valid_from=min(start, message.at),
        as_of=message.at if ongoing else min(end, message.at),
        expected_end=evidence.expected_end or _expected_end(message, evidence, period, config),
        sources=(message.source(*evidence.span),),
        importance=round(evidence.importance, 3),
        emotion=evidence.emotion,
        attribute="none" if evidence.about_other else evidence.attribute,
        about_other=evidence.about_other,
        verbatim=evidence.verbatim,
        themes=evidence.themes,
        triggers=evidence.triggers,
    )


def _tense(evidence: Evidence, quote: str) -> Tense:
    if evidence.kind == "goal" or looks_ahead(quote):
        return "future"
    return "nearest" if evidence.passing else "past"


def _expected_end(message: Message, evidence: Evidence, period: Period | None, config: Config) -> datetime | None:
    """A plan is over when its time has passed, and a passing state when it has probably run its course."""
    if evidence.kind in ("boundary", "instruction"):
        return None
    ahead = period is not None and period.start > wall_clock(message)
    if period and ahead and (evidence.passing or evidence.kind in ("goal", "event")):
        # What is serious, such as an operation, goes on mattering after its date.
        return period.end + timedelta(config.passing_days if evidence.importance >= DECISIVE else 0)
    if not evidence.passing:
        return None
    usual = timedelta(config.passing_days * (_SERIOUS_LASTS if evidence.importance >= DECISIVE else 1))
    return message.at + (stated_duration(message.content[slice(*evidence.span)]) or usual)
