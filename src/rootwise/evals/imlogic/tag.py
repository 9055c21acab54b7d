"""Task: give each memory one of IMLogic's ten tags."""

from collections.abc import Sequence
from typing import Literal

from rootwise.evals.imlogic.numbered import in_order
from rootwise.evals.journal import Row
from rootwise.reasoning.llm.client import Task
from rootwise.reasoning.llm.replies import Shape

INSTRUCTIONS = """\
Tag each numbered memory about a person with the one tag that fits best.
- background: who they are, their origin, training or occupation
- assets: what they own or lack, money included
- past_experience: something that happened and is over
- states: a present condition, duty or circumstance
- preferences: what they like, dislike or wish for
- opinions: what they believe
- goals: what they are working towards
- plans: what they have arranged or intend to do
- relationships: the people in their life
- other: anything else, and whatever says nothing about them"""


class Tagged(Shape):
    number: int
    tag: Literal[
        "background", "assets", "past_experience", "states", "preferences", "opinions", "goals", "plans",
        "relationships", "other",
    ]  # fmt: skip


class Reply(Shape):
    tags: list[Tagged]


def plan(texts: Sequence[str]) -> Task[Reply, Sequence[Row | None]]:
    return Task(
        INSTRUCTIONS, dict(enumerate(texts, 1)), Reply, 200 + 30 * len(texts), lambda reply: in_order(reply.tags, texts)
    )
