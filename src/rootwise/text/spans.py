"""Cuts a message into passages for search and into clauses for understanding."""

import re
from collections.abc import Iterator

from rootwise.records import Span

PASSAGE_CHARS = 500
CLAUSE_CHARS = 320

_FIRST_PERSON = r"(?:[Ii]|[Ii]m|[Ii]ve|[Mm]y|[Ww]e)\b"
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:[DdMm]r|[Mm]s|[Ss]t|vs))(?<!\b(?:[Mm]rs|e\.g|i\.e))[.!?…]{1,9}[\"'”’)]?(?=\s)|[。！？।]|\n"
)
# Where a new statement may start inside what looks like one sentence. The tagger rejoins parts that belong together.
_JOINT = re.compile(rf"; |(?:,? (?:and|but|plus|also)|,|(?<=[A-Z]\.)) (?={_FIRST_PERSON})")
_BULLET = re.compile(r"(?:[-*•]|\[…\]) +(?=\S)")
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
    """A message's prose, cut wherever a new statement may start."""
    text = prose(text)
    spans = []
    for start, end in sentences(text):
        for joint in _JOINT.finditer(text, start, end):
            if _stands_apart(text[start : joint.start()], joint[0], text[joint.end() : end]):
                spans.append((start, joint.start()))
                start = joint.end()
        spans.append((start, end))
    return spans


def after_list_marker(text: str, start: int) -> int:
    """Where the words begin, if a bullet or the mark of forgotten words stands at `start`."""
    marker = _BULLET.match(text, start)
    return marker.end() if marker else start


def _stands_apart(before: str, joint: str, after: str) -> bool:
    # A bare comma mostly follows an opening such as "When I was young", unless the writer has begun a statement.
    if joint == ", " and not re.match(rf"(?:\w+, |(?i:hi|hey|hello) )?{_FIRST_PERSON}", before):
        return False
    return " " in before and " " in after
