"""Task: answer from a context, with citations that resolve."""

import re
from datetime import datetime

from rootwise.reasoning.llm.client import Task
from rootwise.reasoning.llm.replies import BadReply, Shape, pick
from rootwise.reasoning.protocol import Meter
from rootwise.results import Context, Item

INSTRUCTIONS = """\
Answer the user's question, in its language, with the help of what is remembered about them. What stands under \
"Keep in mind" should shape the answer even if the question does not mention it. A line marked outdated is no \
longer true. If the question is about the user and the memory does not say, say so and do not guess. After each \
statement that rests on the memory, put the number of its line in square brackets."""

_MARK = re.compile(r" ?\[(\d{1,4}(?:, ?\d{1,4})*)\]")


class Reply(Shape):
    answer: str


def plan(query: str, context: Context, now: datetime, meter: Meter) -> Task[Reply, tuple[str, tuple[Item, ...]]]:
    lines, number = [], 0
    for line in context.text.split("\n")[1:-1]:
        cited = number < len(context.items) and context.items[number].text in line
        number += cited
        lines.append(f"[{number}] {line}" if cited else line)

    def read(reply: Reply) -> tuple[str, tuple[Item, ...]]:
        citations: dict[Item, int] = {}

        def renumber(mark: re.Match[str]) -> str:
            items = pick(context.items, map(int, mark[1].split(",")), meter)
            return "".join(f" [{citations.setdefault(item, len(citations) + 1)}]" for item in items)

        if not reply.answer:
            raise BadReply("the answer was empty")
        return _MARK.sub(renumber, reply.answer), tuple(citations)

    return Task(INSTRUCTIONS, {"today": f"{now:%Y-%m-%d}", "memory": lines, "question": query}, Reply, 4000, read)
