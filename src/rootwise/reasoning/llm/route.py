"""Task: choose a query's level, its life areas and the root memories that constrain its answer, in one call."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain, zip_longest
from typing import Literal

from msgspec.structs import replace

from rootwise.nodes import Claim, Rule
from rootwise.reasoning.llm.client import Task
from rootwise.reasoning.llm.replies import Shape, pick
from rootwise.reasoning.llm.validate import dated
from rootwise.reasoning.protocol import Meter, RootWithFacts, Route
from rootwise.records import Area

INSTRUCTIONS = """\
An assistant is about to answer a request. Choose what it must remember about the user first. Do not answer the \
request.

- level: fact if it asks what was said or happened; habit if it asks what recurs; advice if it asks for help, a \
plan or a recommendation, or is a remark about their life; character if it asks what the person is like; none if \
the answer is the same for everyone.
- areas: the life areas that it touches.
- rules: the numbers of the rules and facts that should change the answer, the most decisive first, at most 5. \
Imagine the obvious answer, then ask what about this person would make it harmful, impossible, unwanted or at odds \
with where they are heading: a limit, their present state or means, a goal, a motive, or a change of work or \
identity. A liking that the request itself echoes decides nothing, while the fact that overrides it may be on the \
same topic or share no word with it. Each has the date of its facts. Of two that clash the later governs, and one \
that has surely run its course by today does not count. Choose none if the obvious answer is right for this person.
- claims: the numbers of the claims that bear on it, at most 2.
- keywords: up to 5 words that a relevant past message may hold and the request does not."""

# The shares of facts, advice and character.
_MIX = {
    "fact": (0.95, 0.05, 0.0),
    "habit": (0.5, 0.0, 0.5),
    "advice": (0.1, 0.9, 0.0),
    "character": (0.05, 0.0, 0.95),
    "none": (0.0, 0.0, 0.0),
}
_MOST = 5


class Reply(Shape):
    level: Literal["fact", "habit", "advice", "character", "none"]
    areas: list[Area]
    rules: list[int]
    claims: list[int]
    keywords: list[str]


def plan(
    query: str, roots: Sequence[RootWithFacts], claims: Sequence[Claim], now: datetime, meter: Meter
) -> Task[Reply, Route]:
    rules: list[Rule] = []
    areas: dict[str, dict[int, str]] = {}
    for root in roots:
        for rule, text in _offered(root, now):
            rules.append(rule)
            areas.setdefault(root.node.area, {})[len(rules)] = text
    numbered_claims = {number: claim.text for number, claim in enumerate(claims, 1)}
    data = {"today": f"{now:%Y-%m-%d}", "rules": areas, "claims": numbered_claims, "request": query}

    def read(reply: Reply) -> Route:
        # Each rule's first fact comes before any rule's second.
        cited = zip_longest(*(rule.cites for rule in pick(rules, reply.rules[:_MOST], meter)))
        return Route(
            *_MIX[reply.level],
            areas=tuple(reply.areas),
            leaves=tuple(filter(None, chain.from_iterable(cited))),
            claims=tuple(claim.id for claim in pick(claims, reply.claims[:_MOST], meter)),
            hints=tuple(keyword[:40] for keyword in reply.keywords[:_MOST]),
        )

    return Task(INSTRUCTIONS, data, Reply, 1000, read)


def _offered(root: RootWithFacts, now: datetime) -> Iterator[tuple[Rule, str]]:
    """Each rule with the date of its latest fact. An outline states no fact, so its facts are offered one by one."""
    for rule in root.node.rules:
        facts = [leaf for leaf in root.evidence if leaf.id in rule.cites and not leaf.is_over(now)]
        if rule.kind == "outline":
            yield from ((replace(rule, cites=(leaf.id,)), dated(leaf)) for leaf in facts)
        elif facts:
            yield rule, dated(replace(facts[-1], text=f"Changed: {rule.text}" if rule.kind == "change" else rule.text))
