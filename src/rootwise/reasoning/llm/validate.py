"""Task: judge each new leaf against the leaves that it may replace and the patterns that it may support."""

from collections.abc import Sequence
from typing import Literal, TypeVar

from rootwise.nodes import Leaf, Pattern
from rootwise.reasoning.llm.client import Task
from rootwise.reasoning.llm.replies import Shape, pick
from rootwise.reasoning.local.second_opinion import surely_wrong
from rootwise.reasoning.protocol import STRONG, WEAK, Case, Judgement, Meter, Verdict
from rootwise.records import Period
from rootwise.text.periods import iso_name
from rootwise.text.sensitive import guesses

INSTRUCTIONS = """\
You maintain what is known about one person. Each case is a newly learned fact, with the numbers of the facts and \
patterns to compare it with. Report only pairs that are related. Most are not, and empty lists are a good answer.

relations: how the later of two facts, by date, stands to the earlier.
- adds: both hold. This need not be reported.
- repeats: the same fact, with nothing new.
- replaces: the earlier one is no longer true. A second job, pet or hobby, more detail, a visit, a wish, or a \
change in someone else's life replaces nothing, and an event that happened stays true.
- conflicts: they are in tension, but the earlier may still hold. In doubt between this and replaces, choose this.

verdicts: whether the new fact is an instance of a pattern, or evidence against it. Sharing a topic is not support. \
Give the reason in a few words."""

_SCORES = {
    "strong_support": STRONG,
    "weak_support": WEAK,
    "unrelated": 0.0,
    "weak_conflict": -WEAK,
    "strong_conflict": -STRONG,
}
_LONGEST_REASON = 200
_Numbered = TypeVar("_Numbered", Leaf, Pattern)


class Related(Shape):
    case: int
    fact: int
    relation: Literal["adds", "repeats", "conflicts", "replaces"]


class Judged(Shape):
    case: int
    pattern: int
    reason: str
    verdict: Literal["strong_support", "weak_support", "unrelated", "weak_conflict", "strong_conflict"]


class Reply(Shape):
    relations: list[Related]
    verdicts: list[Judged]


def dated(leaf: Leaf) -> str:
    """A leaf after its date, which is a bare year or month if that is all that the user gave."""
    start = leaf.as_of if leaf.as_of == leaf.sources[-1].at else leaf.valid_from
    return f"{iso_name(Period(start, leaf.as_of))} {leaf.text}"


def numbered(nodes: Sequence[_Numbered]) -> tuple[list[_Numbered], dict[str, int]]:
    """The distinct nodes, and the number by which a prompt calls each."""
    distinct = list({node.id: node for node in nodes}.values())
    return distinct, {node.id: number for number, node in enumerate(distinct, 1)}


def plan(cases: Sequence[Case], meter: Meter) -> Task[Reply, list[Judgement]]:
    facts, fact_number = numbered([rival for case in cases for rival in case.rivals])
    patterns, pattern_number = numbered([pattern for case in cases for pattern in case.patterns])
    data = {
        "facts": {number: dated(fact) for number, fact in enumerate(facts, 1)},
        "patterns": {number: pattern.text for number, pattern in enumerate(patterns, 1)},
        "cases": [
            {"case": number, "new": dated(case.leaf)}
            | {
                "facts": [fact_number[n.id] for n in case.rivals],
                "patterns": [pattern_number[n.id] for n in case.patterns],
            }
            for number, case in enumerate(cases, 1)
        ],
    }

    def read(reply: Reply) -> list[Judgement]:
        judged = [(case, Judgement()) for case in cases]
        for related in reply.relations:
            for (case, judgement), fact in zip(
                pick(judged, [related.case], meter), pick(facts, [related.fact], meter), strict=False
            ):
                if fact in case.rivals and not surely_wrong(case.leaf, fact, related.relation):
                    judgement.relations[fact.id] = related.relation
                else:
                    meter.dropped += 1
        for said in reply.verdicts:
            for (case, judgement), pattern in zip(
                pick(judged, [said.case], meter), pick(patterns, [said.pattern], meter), strict=False
            ):
                reason = "" if guesses(said.reason, [case.leaf.text, pattern.text]) else said.reason[:_LONGEST_REASON]
                judgement.verdicts[pattern.id] = Verdict(_SCORES[said.verdict], reason)
        return [judgement for _, judgement in judged]

    return Task(INSTRUCTIONS, data, Reply, 1000 + 200 * len(cases), read)
