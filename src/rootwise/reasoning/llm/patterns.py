"""Task: name the patterns that leaves show, and reword those whose evidence has changed."""

from collections.abc import Sequence

from rootwise.nodes import Link
from rootwise.reasoning.llm.client import Task
from rootwise.reasoning.llm.guards import is_sound
from rootwise.reasoning.llm.replies import Shape, pick
from rootwise.reasoning.llm.validate import dated, numbered
from rootwise.reasoning.protocol import Cluster, Meter, Proposal
from rootwise.records import PatternKind

INSTRUCTIONS = """\
Below are dated facts about one person. Find what recurs or lasts: a habit, a trend, a continuing state, a firm \
taste, or something that reliably sets off a reaction. Look past the topic to the behaviour: episodes in unrelated \
settings that show the same way of choosing or acting are the most valuable pattern. A shared topic alone is not a \
pattern.

For each pattern:
- facts: the numbers of every fact that is an instance of it, at least 3.
- text: one specific sentence of at most 16 words, in the language of the facts, with no subject and no list of \
examples.
- rewrites: the number of the known pattern that it words anew, or 0.

Repeat a known pattern only if it is marked outdated and still holds, if its wording no longer fits, or if more \
facts belong to it. Never guess at health, religion, politics, sexuality or ethnicity. An empty list is a good \
answer."""

_CITED = 0.8


class Pattern(Shape):
    facts: list[int]
    text: str
    kind: PatternKind
    rewrites: int


class Reply(Shape):
    patterns: list[Pattern]


def plan(clusters: Sequence[Cluster], meter: Meter) -> Task[Reply, list[Proposal]]:
    leaves, number = numbered(sorted((leaf for cluster in clusters for leaf in cluster.leaves), key=lambda n: n.as_of))
    known = [(cluster.pattern, cluster.leaves) for cluster in clusters if cluster.pattern]
    data = {
        "facts": {number[leaf.id]: dated(leaf) for leaf in leaves},
        "known_patterns": {
            index: {
                "text": pattern.text,
                "facts": [number[leaf.id] for leaf in own],
                "outdated": pattern.needs_rewording,
            }
            for index, (pattern, own) in enumerate(known, 1)
        },
    }

    def read(reply: Reply) -> list[Proposal]:
        found = []
        for pattern in reply.patterns:
            cited = pick(leaves, pattern.facts, meter)
            old = next((old for old, _ in pick(known, filter(None, [pattern.rewrites]), meter)), None)
            if cited and is_sound(pattern.text, [leaf.text for leaf in cited]):
                links = tuple(Link(leaf.id, _CITED) for leaf in cited)
                found.append(Proposal(pattern.text, pattern.kind, links, rewrites=old.id if old else None))
            else:
                meter.dropped += 1
        return found

    return Task(INSTRUCTIONS, data, Reply, 1500 + 25 * len(leaves), read)
