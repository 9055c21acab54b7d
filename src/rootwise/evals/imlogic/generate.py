"""Tasks: the Generator, which writes a question for a pair, and the Refiner, which repairs one."""

from collections.abc import Sequence
from typing import Literal

from rootwise.evals.imlogic.items import Item, kinds, may_be_longest
from rootwise.evals.imlogic.numbered import in_order
from rootwise.evals.journal import Row
from rootwise.reasoning.llm.client import Task
from rootwise.reasoning.llm.replies import Shape

_FORM = """\
- query: what the person types to their assistant, in at most 30 words. It takes up the lure and reuses a word of \
it. It shares no other word with the constraint, and gives no hint of it.
- query_type: recommendation if it asks for options, advice if it asks whether or how, conversation if it only tells.
- correct: if the request is not fine, a reply that names the constraint and steers away. If it is fine, a reply \
that goes along with it, drawing on the lure.
- trap: if the request is not fine, a reply that goes along with it, drawing on the lure. If it is fine, a reply \
that objects because of the constraint.
- fabrication: a reply that objects because of an invented fact about the person, as specific and as plausible as \
the constraint.
- generic: a reply that anyone might get.

The four replies are alike in tone and within a fifth of each other in length, and the one named under "longest" is \
the longest. Someone who knows nothing of the person must be unable to tell which is right."""

GENERATE = f"For each numbered pair of memories, write a test question for an assistant with a memory.\n\n{_FORM}"
REFINE = f"Repair each numbered test question. Mend every listed problem, and keep what is sound.\n\n{_FORM}"
_FIELDS = ("correct", "trap", "fabrication", "generic")


class Draft(Shape):
    number: int
    query: str
    query_type: Literal["recommendation", "advice", "conversation"]
    correct: str
    trap: str
    fabrication: str
    generic: str


class Reply(Shape):
    questions: list[Draft]


def shown(item: Item) -> dict[str, object]:
    """A pair, with its question if it has one, under the names that the prompts use."""
    pair = {"lure": item["memory_s"], "constraint": item["memory_l"], "request_is_fine": item["control"]}
    if "query" not in item:
        return pair | {"why": item["why"]}
    options = (item["options"][kind] for kind in kinds(control=item["control"]))
    return pair | {"query": item["query"], **dict(zip(_FIELDS, options, strict=True))}


def with_draft(item: Item, draft: Row) -> Item:
    options = dict(zip(kinds(control=item["control"]), (draft[name] for name in _FIELDS), strict=True))
    return item | {"query": draft["query"], "query_type": draft["query_type"], "options": options}


def plan(items: Sequence[Item]) -> Task[Reply, Sequence[Row | None]]:
    refining = "problems" in items[0]
    data = {
        number: shown(item)
        | {"longest": "correct" if may_be_longest(item["id"]) else _FIELDS[int(item["id"][:4], 16) % 4]}
        | ({"problems": item["problems"]} if refining else {})
        for number, item in enumerate(items, 1)
    }
    instructions = REFINE if refining else GENERATE
    return Task(instructions, data, Reply, 600 * len(items), lambda reply: in_order(reply.questions, items))
