"""Finds the names and activities that several English sentences share."""

import re
from collections import Counter
from collections.abc import Sequence

from rootwise.text.dates import CALENDAR_WORDS
from rootwise.text.terms import STOP_WORDS, words

# Each of these can follow "talks about": a name inside a sentence, a thing of the writer's, or a noun after a
# preposition or a verb of liking.
# A name that a noun follows, as in "Italian food", is an adjective.
_NAME = re.compile(
    rf"""\b[a-z]+,? ['"‘“]?([A-Z][a-z]+(?: [A-Z][a-z]+)*)(?=[.,!?'"’”]|$| (?:{"|".join(sorted(STOP_WORDS))})\b)"""
)
_OWNED = re.compile(
    r"\b(?:[Mm]y|[Oo]ur|[Tt]he) ([a-z]{3,})(?=[.,!?]|$| (?:is|are|was|were|has|have|and|in|on|at|to|for)\b)"
)
_OBJECT = re.compile(
    r"\b(?:of|about|for|at|love|like|enjoy|into|play|went|go) ([a-z]{4,})(?=[.,!?]|$| (?:and|in|on|at|with|for)\b)"
)
_CAPITALISED = re.compile(r"(?<=[\w,] )[A-ZÀ-Þ][a-zß-ÿ]+")
_NO_SUBJECT = STOP_WORDS | set(CALENDAR_WORDS.split())


def shared_subjects(texts: Sequence[str], least: int) -> list[str]:
    """The subjects that at least so many of the texts mention."""
    found = [name for text in texts for name in _NAME.findall(text)]
    found += [f"their {thing}" for text in texts for thing in _OWNED.findall(text) if f"my {thing}" in text.lower()]
    found += [noun for text in texts for noun in _OBJECT.findall(text)]
    return [
        subject
        for subject in Counter(found)
        if not _NO_SUBJECT.issuperset(words(subject)) and sum(mentions(text, subject) for text in texts) >= least
    ]


def names_in(text: str) -> list[str]:
    """The capitalised words inside its sentences, but for days and months."""
    return [name for name in _CAPITALISED.findall(text) if name.lower() not in _NO_SUBJECT]


def mentions(text: str, subject: str) -> bool:
    return set(words(subject)) - {"their"} <= set(words(text))
