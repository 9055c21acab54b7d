"""Prepares a span of text for search."""

from rootwise.records import Message, Passage, Period, Span, wall_clock
from rootwise.text.periods import mentioned_period
from rootwise.text.terms import hashed_terms


def searchable(message: Message, span: Span, text: str | None = None) -> Passage:
    """`text` stands in for the span's own words, when a model has restated them."""
    text = message.content[slice(*span)] if text is None else text
    period = mentioned_period(text, wall_clock(message)) or Period(message.at, message.at)
    return Passage(*span, hashed_terms(text), period.start.timestamp(), period.end.timestamp())
