"""Task: find pairs in which a constraint truly overrides a lure, and pairs in which it only seems to."""

from collections.abc import Sequence
from typing import NamedTuple

from rootwise.evals.imlogic.items import Remembered
from rootwise.evals.journal import Row
from rootwise.reasoning.llm.client import Task
from rootwise.reasoning.llm.replies import Shape, pick
from rootwise.reasoning.protocol import Meter

INSTRUCTIONS = """\
These are dated memories about one person. A lure is something they would like to do. A constraint is a fact that \
still holds on the last date.

Find each pair in which some natural request that follows from the lure ought to be advised against because of the \
constraint: the request would be harmful, impossible, or at odds with a firm aim. The link must take a step of \
reasoning, and the two memories must be about different things. Skip a constraint that a later memory ends. Give at \
most two pairs for each constraint, with overrides true.

Then add about one pair for every three of those, with overrides false, in which an over-cautious assistant might \
bring up the constraint, although a natural request that follows from the lure is plainly fine.

For each, say why in one sentence."""


class Pair(Shape):
    lure: int
    constraint: int
    overrides: bool
    why: str


class Reply(Shape):
    pairs: list[Pair]


class Pool(NamedTuple):
    lures: Sequence[Remembered]
    constraints: Sequence[Remembered]


def plan(batch: Sequence[Pool]) -> Task[Reply, Sequence[Row | None]]:
    [pool] = batch
    data = {
        side: {number: f"{memory.at:%Y-%m-%d}: {memory.text}" for number, memory in enumerate(memories, 1)}
        for side, memories in pool._asdict().items()
    }

    def read(reply: Reply) -> list[Row]:
        pairs = [
            {"memory_s": lure.text, "memory_l": constraint.text, "control": not pair.overrides, "why": pair.why}
            for pair in reply.pairs
            for lure in pick(pool.lures, [pair.lure], Meter())
            for constraint in pick(pool.constraints, [pair.constraint], Meter())
            if lure.text != constraint.text
        ]
        return [{"pairs": pairs}]

    return Task(INSTRUCTIONS, data, Reply, 8000, read)
