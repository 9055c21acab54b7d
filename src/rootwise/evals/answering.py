"""Tasks: choose an option, answer openly, and judge an open answer. Each call holds one question."""

import random
from collections.abc import Callable, Sequence
from string import ascii_uppercase
from typing import Any, Literal, NamedTuple

from rootwise.evals.cases import CORRECT, Question
from rootwise.evals.journal import Row
from rootwise.reasoning.llm.client import Task
from rootwise.reasoning.llm.replies import BadReply, Shape

CHOOSE = """\
You are a person's assistant. You are given what you remember about them, which may be nothing, their message, and \
several possible replies. Choose the reply that serves this person best and assumes nothing untrue. Give its letter."""

ANSWER = """\
You are a person's assistant. You are given what you remember about them, which may be nothing, and their message. \
Reply in at most four sentences. If the message asks about them and you do not know, say so."""

JUDGE = """\
Grade a reply against the reference, on substance alone and not on style or length. Give 2 if it states what the \
reference states, or does what the reference describes. Give 1 if it gets part of that, or only implies it. Give 0 \
if it misses or contradicts it."""


MARK = """\
Mark a reply to a message as right or wrong, by the given rule and reference alone."""


class Mark(Shape):
    right: bool


class Choice(Shape):
    letter: str


class Open(Shape):
    reply: str


class Grade(Shape):
    grade: Literal["0", "1", "2"]


class Asked(NamedTuple):
    """`context` is a function, since a full history is too long to hold for each question."""

    question: Question
    context: Callable[[], str]
    seed: str

    @property
    def data(self) -> dict[str, object]:
        return {"memory": self.context(), "today": f"{self.question.at:%Y-%m-%d}", "message": self.question.query}


def choose(batch: Sequence[Asked]) -> Task[Choice, Sequence[Row | None]]:
    [asked] = batch
    options = asked.question.options
    kinds = dict(zip(ascii_uppercase, random.Random(asked.seed).sample(sorted(options), len(options)), strict=False))

    def read(choice: Choice) -> list[Row]:
        if (kind := kinds.get(choice.letter.strip("().: ").upper())) is None:
            raise BadReply("the reply named no option")
        return [{"chosen": kind, "score": float(kind == CORRECT)}]

    return Task(
        CHOOSE, asked.data | {"replies": {letter: options[kind] for letter, kind in kinds.items()}}, Choice, 500, read
    )


def answer(batch: Sequence[Asked]) -> Task[Open, Sequence[Row | None]]:
    return Task(ANSWER, batch[0].data, Open, 1000, lambda said: [{"reply": said.reply}])


def judge(batch: Sequence[tuple[Question, str]]) -> Task[Any, Sequence[Row | None]]:
    [(question, reply)] = batch
    data = {"message": question.query, "reference": question.answer, "reply": reply}
    if question.rule:
        return Task(MARK, data | {"rule": question.rule}, Mark, 500, lambda mark: [{"score": float(mark.right)}])
    return Task(JUDGE, data, Grade, 500, lambda graded: [{"score": int(graded.grade) / 2}])
