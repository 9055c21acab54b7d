"""Turns a reasoner's evidence into a dated leaf."""

from datetime import timedelta

from rootwise.config import Config
from rootwise.reasoning.protocol import Evidence
from rootwise.records import Message, TreeNode
from rootwise.text.dates import mentioned_period, stated_duration
from rootwise.tree.graph import node_id


def make_leaf(message: Message, evidence: Evidence, config: Config) -> TreeNode:
    """Relative dates resolve against the message's own time. What lies ahead is known from when it was said."""
    quote = message.content[slice(*evidence.span)]
    start = end = evidence.happened or message.at
    if evidence.happened is None and (period := mentioned_period(quote, message.at)):
        start, end = period
    # "Since May" and "a vegan from 2015" tell when something began, and that it holds as it is said.
    ongoing = evidence.kind != "event" or "since" in quote.lower()
    expected_end = evidence.expected_end
    if evidence.passing and expected_end is None:
        expected_end = message.at + (stated_duration(quote) or timedelta(config.passing_days))
    return TreeNode(
        id=node_id("leaf", message.id, evidence.span, evidence.text),
        level="leaf",
        kind=evidence.kind,
        area=evidence.area,
        text=evidence.text,
        valid_from=min(start, message.at),
        as_of=message.at if ongoing else min(end, message.at),
        expected_end=None if evidence.kind == "boundary" and not evidence.expected_end else expected_end,
        sources=(message.source(*evidence.span),),
        importance=round(evidence.importance, 3),
        emotion=evidence.emotion,
        attribute="none" if evidence.about_other else evidence.attribute,
        about_other=evidence.about_other,
        verbatim=evidence.verbatim,
        themes=evidence.themes,
        triggers=evidence.triggers,
    )
