"""Chooses the lines that give the most value, less a cost for each token, within the budget."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rootwise.nodes import Leaf, RootMemory
from rootwise.recall.index import Index
from rootwise.recall.render import Chosen, Line, render
from rootwise.records import Source
from rootwise.results import Context
from rootwise.text.safety import CLOSING, OPENING

# Once less than this is left, or this many lines in a row have not fitted, packing stops.
_SMALLEST_LINE, _MISSES = 6, 8
# What a line must be worth for each of its characters.
_CHARACTER_COST = 2.5e-8


@dataclass(frozen=True, slots=True)
class Candidate:
    """A line, made only if its turn comes. `size` is its rough length in characters."""

    value: float
    size: int
    lines: Callable[[], Sequence[Line]]
    reason: str


def pack(index: Index, candidates: Sequence[Candidate], budget: int, count: Callable[[str], int]) -> Context:
    chosen: list[Chosen] = []
    present: set[str] = set()
    shown = _Shown()
    left, misses = budget - count(f"{OPENING}\n{CLOSING}"), 0
    # Values are rounded, so that float noise between two loads of the same data cannot reorder equals.
    for candidate in sorted(candidates, key=lambda candidate: -float(f"{candidate.value / candidate.size:.4g}")):
        if left < _SMALLEST_LINE or misses >= _MISSES or candidate.value < _CHARACTER_COST * candidate.size:
            break
        *above, line = candidate.lines()
        if shown.covers(line):
            continue
        headers = [header for header in line.headers if header not in present]
        cost = count("\n".join([*headers, line.text, ""]))
        misses = misses + 1 if cost > left else 0
        if cost <= left:
            left -= cost
            parents = [
                Chosen(parent, count(parent.text), candidate.reason) for parent in above if parent.text in headers
            ]
            chosen += [*parents, Chosen(line, cost - sum(parent.tokens for parent in parents), candidate.reason)]
            present.update(headers)
            shown.add(line)
    # Counts of parts need not add up to the count of the whole, so the whole has the last word.
    while True:
        text, items = render(index, chosen)
        if (tokens := count(text) if text else 0) <= budget:
            return Context(text, tokens, items)
        chosen.pop()
        # A root memory's heading goes with its last piece of evidence.
        if chosen and isinstance(chosen[-1].line.subject, RootMemory):
            chosen.pop()


class _Shown:
    """Keeps the same words from being paid for twice, as a leaf and as its message, or as two identical messages."""

    def __init__(self) -> None:
        self._spans: dict[str, list[Source]] = {}
        self._lines: set[object] = set()

    def add(self, line: Line) -> None:
        self._lines.add(_identity(line))
        if span := _verbatim_span(line):
            self._spans.setdefault(span.message_id, []).append(span)

    def covers(self, line: Line) -> bool:
        if _identity(line) in self._lines:
            return True
        if (span := _verbatim_span(line)) is None:
            return False
        spans = self._spans.get(span.message_id, ())
        return (
            sum(min(s.end, span.end) - max(s.start, span.start) for s in spans if s.overlaps(span))
            > len(line.shown) / 2
        )


def _identity(line: Line) -> object:
    return (line.text, line.headers) if isinstance(line.subject, Source) else line.subject.id


def _verbatim_span(line: Line) -> Source | None:
    if isinstance(line.subject, Source):
        return line.subject
    return line.subject.sources[0] if isinstance(line.subject, Leaf) and line.subject.verbatim else None
