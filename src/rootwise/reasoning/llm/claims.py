"""Task: say what a person's patterns reveal about them."""

from collections.abc import Sequence

from rootwise.nodes import Link
from rootwise.reasoning.llm.client import Task
from rootwise.reasoning.llm.guards import is_sound
from rootwise.reasoning.llm.replies import Shape, pick
from rootwise.reasoning.protocol import STRONG, ClaimWithPatterns, Meter, PatternWithLeaves, Proposal
from rootwise.records import ClaimKind

INSTRUCTIONS = """\
Below are patterns in one person's life, each with examples. Say what they reveal about who the person is: a trait \
of personality, a value, a principle, a part of their identity, or a hard boundary.

A good claim names the need or belief behind the behaviour, so that it predicts what they would choose somewhere \
new. The person would read it and feel known, not judged. It is neither a pattern in other words nor praise that \
fits anyone. One well-supported pattern is enough, and a pattern that is mere circumstance gets no claim.

For each claim:
- patterns: the numbers of the patterns that it rests on. Do not join patterns that show different things.
- text: one sentence of at most 18 words, in the language of the patterns, with no subject.
- rewrites: the number of the known claim that it words anew, or 0.

Repeat a known claim only if it is marked outdated and still holds, if its wording no longer fits, or if another \
pattern supports it. Never guess at health, religion, politics, sexuality or ethnicity."""

_EXAMPLES = 4


class Claim(Shape):
    patterns: list[int]
    text: str
    kind: ClaimKind
    rewrites: int


class Reply(Shape):
    claims: list[Claim]


def plan(
    patterns: Sequence[PatternWithLeaves], claims: Sequence[ClaimWithPatterns], meter: Meter
) -> Task[Reply, list[Proposal]]:
    data = {
        "patterns": {
            number: {
                "text": p.node.text,
                "times": len(p.evidence),
                "examples": [n.text for n in p.evidence[-_EXAMPLES:]],
            }
            for number, p in enumerate(patterns, 1)
        },
        "known_claims": {
            number: {"text": c.node.text, "outdated": c.node.needs_rewording} for number, c in enumerate(claims, 1)
        },
    }

    def read(reply: Reply) -> list[Proposal]:
        found = []
        for claim in reply.claims:
            cited = pick(patterns, claim.patterns, meter)
            old = next(iter(pick(claims, filter(None, [claim.rewrites]), meter)), None)
            if cited and is_sound(claim.text, [leaf.text for pattern in cited for leaf in pattern.evidence]):
                links = tuple(Link(pattern.node.id, STRONG) for pattern in cited)
                found.append(Proposal(claim.text, claim.kind, links, rewrites=old.node.id if old else None))
            else:
                meter.dropped += 1
        return found

    return Task(INSTRUCTIONS, data, Reply, 1500 + 60 * len(patterns), read)
