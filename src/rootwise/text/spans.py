"""Cuts a message into passages for search and into clauses for understanding."""

import re
from collections.abc import Iterator

from rootwise.records import Span

PASSAGE_CHARS = 500
CLAUSE_CHARS = 320

_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:[DdMm]r|[Mm]s|[Ss]t|vs))(?<!\b(?:[Mm]rs|e\.g|i\.e))[.!?…]{1,9}[\"'”’)]?(?=\s)|[。！？।]|\n"
)
# Where a second statement starts, so that a change to one does not retire the other.
_NEW_STATEMENT = re.compile(r"; |,? (?:and|but|plus|also) (?=(?:[Ii]|[Ii]m|[Ii]ve|[Mm]y|[Ww]e)\b)")
# "My girlfriend Priya and I" is one subject.
_HALF_A_SUBJECT = re.compile(r"(?:(?!(?:[Ii]|[Ii]m|[Ii]ve|[Ww]e)\b)\S+ )*(?:[Mm]y|[Oo]ur)(?: \w+){1,2}(?: [A-Z]\w+)?")
# A name outlasts whatever is said in the same breath.
_NAMING = r"(?:I['’]?m|I am|[Mm]y name(?: is|['’]s))(?: [A-Z][^\W\dA-Z]\w*){1,2}"
_INTRODUCTION = re.compile(rf"(?:\w+, )?{_NAMING}(,|,? and) (?=I\b)")
_GREETING_AND_NAME = re.compile(rf"\s*(?:(?i:hi|hello|hey)(?: there)?\W+)?{_NAMING}[.!]?")
_NOT_PROSE = re.compile(r"```.*?(?:```|\Z)|^[ \t]*>[^\n]*", re.DOTALL | re.MULTILINE)


def _trimmed(text: str, start: int, end: int) -> Iterator[Span]:
    piece = text[start:end]
    if stripped := piece.strip():
        start += len(piece) - len(piece.lstrip())
        yield start, start + len(stripped)


def _at_most(text: str, start: int, end: int, size: int) -> Iterator[Span]:
    while end - start > size:
        breaks = (text.rfind(mark, start + size // 2, start + size) + 1 for mark in (", ", " "))
        cut = next(filter(None, breaks), start + size)
        yield from _trimmed(text, start, cut)
        start = cut
    yield from _trimmed(text, start, end)


def sentences(text: str, size: int = CLAUSE_CHARS) -> Iterator[Span]:
    start = 0
    for end in [*(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]:
        yield from _at_most(text, start, end, size)
        start = end


def passages(text: str) -> tuple[Span, ...]:
    """Runs of whole sentences, each short enough for the encoder and for a context."""
    spans: list[Span] = []
    for start, end in sentences(text, PASSAGE_CHARS):
        if spans and end - spans[-1][0] <= PASSAGE_CHARS:
            start = spans.pop()[0]
        spans.append((start, end))
    return tuple(spans)


def prose(text: str) -> str:
    """The text with code blocks and quoted mail blanked out, at unchanged offsets."""
    return _NOT_PROSE.sub(lambda match: "\n" * len(match[0]), text)


def clauses(text: str) -> list[Span]:
    """The statements in a message's prose."""
    text = prose(text)
    spans = []
    for start, end in sentences(text):
        if introduction := _INTRODUCTION.match(text, start, end):
            spans.append((start, introduction.start(1)))
            start = introduction.end()
        for joint in _NEW_STATEMENT.finditer(text, start, end):
            if joint[0] == " and " and _HALF_A_SUBJECT.fullmatch(text, start, joint.start()):
                continue
            if text.count(" ", start, joint.start()) >= 2 and text.count(" ", joint.end(), end) >= 2:
                spans.append((start, joint.start()))
                start = joint.end()
        spans.append((start, end))
    return spans


def opens_with_a_name(text: str, end: int) -> bool:
    """Whether the text up to `end` is only the speaker's name, perhaps after a greeting."""
    return bool(_GREETING_AND_NAME.fullmatch(text, 0, end))
