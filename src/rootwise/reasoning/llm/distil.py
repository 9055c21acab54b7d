"""Task: distil each life area's facts into the rules of its root memory."""

from collections.abc import Sequence
from typing import Literal

from rootwise.nodes import Rule
from rootwise.reasoning.llm.client import Task
from rootwise.reasoning.llm.guards import is_sound
from rootwise.reasoning.llm.replies import Shape, pick
from rootwise.reasoning.llm.validate import dated, numbered
from rootwise.reasoning.protocol import Meter, RootWithFacts

INSTRUCTIONS = """\
Below are the hard facts of one person's life, by area and in date order, with each area's rules so far. Write each \
area's full set of rules anew, merging new facts into the old rules instead of piling more up.

A rule tells an assistant when and how to change its answer. It names the situations broadly, including those in \
which a request would never mention the fact, then what to do and the fact that is the reason. The latest state \
governs: no rule rests on a fact marked past. A rule rules out only what the fact really rules out, and never calls \
for a warning where the request is fine. Write no rule for a fact that has run its course or should change no \
answer. A rule cites only facts that belong together (at most 3, all from one area), and it has at most 35 \
words, in the language of the facts.

Where a fact marked past gave way to a present one, add an entry of kind "change" that cites both and tells the \
past, the turning point and the present in one sentence.

Draw practical consequences, but add no facts. Use labels of health, religion, politics, sexuality or ethnicity \
only where a fact uses them."""


class Written(Shape):
    facts: list[int]
    kind: Literal["rule", "change"]
    text: str


class Reply(Shape):
    rules: list[Written]


def plan(roots: Sequence[RootWithFacts], meter: Meter) -> Task[Reply, list[list[Rule]]]:
    leaves, number = numbered([leaf for root in roots for leaf in root.evidence])
    data = {
        root.node.area: {
            "facts": {
                number[leaf.id]: dated(leaf) if leaf.active else f"[past] {dated(leaf)}" for leaf in root.evidence
            },
            "rules": [rule.text for rule in root.node.rules if rule.kind != "outline"],
        }
        for root in roots
    }

    def read(reply: Reply) -> list[list[Rule]]:
        found: list[list[Rule]] = [[] for _ in roots]
        for written in reply.rules:
            cited = pick(leaves, written.facts, meter)
            homes = [rules for root, rules in zip(roots, found, strict=True) if all(n in root.evidence for n in cited)]
            present = [leaf.active for leaf in cited]
            current = any(present) and (all(present) or written.kind == "change")
            if current and homes and is_sound(written.text, [leaf.text for leaf in cited]):
                homes[0].append(Rule(written.text, tuple(leaf.id for leaf in cited), written.kind))
            else:
                meter.dropped += 1
        return [rules[: len(root.evidence) + 2] for root, rules in zip(roots, found, strict=True)]

    return Task(INSTRUCTIONS, data, Reply, 1000 + 80 * len(leaves), read)
