"""Checks on what a model wrote, against the words that it claims to rest on."""

import re
from collections.abc import Iterable

from rootwise.records import Span
from rootwise.text.dates import CALENDAR_WORDS
from rootwise.text.language import RESTATING_TERMS, contradicts
from rootwise.text.secrets import holds_secret
from rootwise.text.sensitive import guesses
from rootwise.text.spans import prose
from rootwise.text.terms import terms, words

LONGEST_SENTENCE = 600
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}")
_NUMBER = re.compile(r"\d+")
_THOUSANDS = re.compile(r"(?<=\d)[,.](?=\d{3})")
_NAMED_TIME = CALENDAR_WORDS.replace(" ", "|")
_DATE = re.compile(rf"\b(?:(?:19|20)\d\d(?:-\d\d){{0,2}}|\d\d? (?:{_NAMED_TIME})|(?:{_NAMED_TIME}) \d\d?)\b", re.I)


def locate(quote: str, content: str) -> Span | None:
    """Where a quote stands in a message's prose. Case, spacing and punctuation may differ, but no word."""
    searched, pieces = prose(content), re.findall(r"[^\W_]+", quote)
    if pieces and (start := searched.find(quote)) >= 0:
        return start, start + len(quote)
    match = re.search(r"[\W_]{1,8}".join(map(re.escape, pieces)), searched, re.IGNORECASE) if pieces else None
    return match.span() if match else None


def support(text: str, quote: str, setting: str) -> float:
    """The share of a leaf's words that its quote and the turns around it bear out."""
    own = set(terms(_DATE.sub("", text))) - RESTATING_TERMS
    # A short reply such as "the second one" takes its meaning from the turn before.
    anchored = len(words(quote)) <= 8 or not _roots(quote).isdisjoint(_roots(text))
    around = _roots(setting)
    return sum(term[:4] in around for term in own) / len(own) if own and anchored else 0.0


def _roots(text: str) -> set[str]:
    """The starts of words, since languages that the stemmer does not know change endings from "I" to "they"."""
    return {term[:4] for term in terms(text)}


def departs(text: str, quote: str, setting: str) -> bool:
    """Whether a leaf brings in a name, a number or a sensitive label, or turns a denial around."""
    names = {term[:4] for term in set(terms(" ".join(_NAME.findall(text)))) - RESTATING_TERMS}
    numbers, given = (set(_NUMBER.findall(_THOUSANDS.sub("", part))) for part in (_DATE.sub("", text), setting))
    return (
        bool(names - _roots(setting) or (given and numbers - given))
        or contradicts(text, quote)
        or guesses(text, [setting])
    )


def is_sound(text: str, evidence: Iterable[str]) -> bool:
    """Whether a pattern, claim or rule is a sentence that may be stored."""
    return (
        len(words(text)) >= 2
        and len(text) <= LONGEST_SENTENCE
        and not holds_secret(text)
        and not guesses(text, evidence)
    )
