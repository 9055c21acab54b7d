"""Chooses the lines that give the most value for each token, until they stop being worth it or the budget is spent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rootwise import counters
from rootwise.nodes import AnyNode, RootMemory
from rootwise.recall.index import Index
from rootwise.recall.lines import INSTRUCTIONS, Line
from rootwise.recall.render import Chosen, render
from rootwise.records import Source
from rootwise.results import Context
from rootwise.text.safety import CLOSING, OPENING

# Once less than this is left, or this many lines in a row have not fitted, packing stops.
_SMALLEST_LINE, _MISSES = 6, 8
# What a line must be worth for each of its characters. It doubles by the time that a context is so many tokens long.
_CHARACTER_COST, _LONG_CONTEXT = 2.55e-6, 225
_INSTRUCTIONS_SHARE = 0.5


@dataclass(frozen=True, slots=True)
class Candidate:
    """`size` is its rough length in characters. Its line is made only if its turn comes, from the spans of messages
    that are shown by then. It may then have nothing left to show."""

    subject: AnyNode | Source
    value: float
    size: int
    line: Callable[[Sequence[Source]], Line | None]
    reason: str


def pack(index: Index, candidates: Sequence[Candidate], budget: int, count: Callable[[str], int]) -> Context:
    chosen: list[Chosen] = []
    present: set[object] = set()
    shown: list[Source] = []
    left, misses = budget - count(f"{OPENING}\n{CLOSING}"), 0
    # Values are rounded, so that float noise between two loads of the same data cannot reorder equals.
    for candidate in sorted(candidates, key=lambda candidate: -float(f"{candidate.value / candidate.size:.4g}")):
        least_worth = _CHARACTER_COST * (1 + ((budget - left) / _LONG_CONTEXT) ** 2)
        if left < _SMALLEST_LINE or misses >= _MISSES or candidate.value < least_worth * candidate.size:
            break
        if (line := candidate.line(shown)) is None or line.identity in present:
            continue
        headers = [header for header in line.headers if header not in present]
        cost = count("\n".join([*headers, line.text, ""]))
        if INSTRUCTIONS in line.headers and chosen and _would_crowd(chosen, cost, budget):
            continue
        misses = misses + 1 if cost > left else 0
        if cost <= left:
            left -= cost
            if line.under and line.under.text in headers:
                chosen.append(Chosen(line.under, count(line.under.text), candidate.reason))
                cost -= chosen[-1].tokens
            chosen.append(Chosen(line, cost, candidate.reason))
            present.update([*headers, line.identity])
            shown += line.quoted
    # Counts of parts need not add up to the count of the whole, so the whole has the last word.
    while True:
        text, items = render(index, chosen)
        if (tokens := count(text) if text else 0) <= budget:
            counters.count("context_tokens", tokens)
            return Context(text, tokens, items)
        chosen.pop()
        # A root memory's heading goes with its last piece of evidence.
        if chosen and isinstance(chosen[-1].line.subject, RootMemory):
            chosen.pop()


def _would_crowd(chosen: Sequence[Chosen], cost: int, budget: int) -> bool:
    """Instructions come first, but must leave room for what the request is about."""
    return cost + sum(c.tokens for c in chosen if INSTRUCTIONS in c.line.headers) > _INSTRUCTIONS_SHARE * budget
