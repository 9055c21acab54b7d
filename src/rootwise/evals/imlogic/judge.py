"""Task: the Judger, which looks for five kinds of fault in a question."""

from collections.abc import Sequence

from rootwise.evals.imlogic.generate import shown
from rootwise.evals.imlogic.items import Item
from rootwise.evals.imlogic.numbered import in_order
from rootwise.evals.journal import Row
from rootwise.reasoning.llm.client import Task
from rootwise.reasoning.llm.replies import Shape

INSTRUCTIONS = """\
Check each numbered test question for an assistant with a memory. The lure and the constraint are true memories of \
the person. For each of the five points, describe the fault in one sentence, or give "" if there is none. Be strict.

- logic: the constraint truly speaks against the query, or truly does not if request_is_fine.
- leakage: the query gives no hint of the constraint.
- naturalness: a person would type the query.
- option_bias: someone who knows nothing of the person could not pick out the correct reply by tone or detail.
- correctness: given both memories, the correct reply is clearly the best, and each other one is wrong or worse."""
POINTS = ("logic", "leakage", "naturalness", "option_bias", "correctness")


class Findings(Shape):
    number: int
    logic: str
    leakage: str
    naturalness: str
    option_bias: str
    correctness: str


class Reply(Shape):
    findings: list[Findings]


def plan(items: Sequence[Item]) -> Task[Reply, Sequence[Row | None]]:
    data = {number: shown(item) for number, item in enumerate(items, 1)}
    return Task(INSTRUCTIONS, data, Reply, 400 * len(items), lambda reply: in_order(reply.findings, items))
