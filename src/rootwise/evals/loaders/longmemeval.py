"""LongMemEval, in which each question has a history of its own."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from rootwise.evals.cases import Gold, History, Question, Turn
from rootwise.evals.files import given_or_found, read_json, reading

_WHOLE_ANSWER = (
    "Right if the reply holds the reference or its equivalent, or every step that leads to it. Part of it is wrong."
)
_RULES = {
    "temporal-reasoning": f"{_WHOLE_ANSWER} A count of days, weeks or months may be off by one.",
    "knowledge-update": "Right if the reply gives the reference as the present state, even beside earlier states.",
    "single-session-preference": "The reference describes a reply that suits this person. Right if the reply draws "
    "correctly on what is known about them. It need not meet every point.",
    "abstention": "The question cannot be answered, and the reference says why. Right if the reply says so.",
}


def rule_for(question_type: str) -> str:
    """The benchmark marks each type of question by a rule of its own."""
    return _RULES.get(question_type, _WHOLE_ANSWER)


def load(paths: Sequence[Path]) -> Iterator[History]:
    for path in given_or_found(paths, "longmemeval*"):
        with reading(path):
            yield from (_history(case) for case in read_json(path))


def _history(case: dict[str, Any]) -> History:
    turns, gold = [], []
    for number, (date, session) in enumerate(zip(case["haystack_dates"], case["haystack_sessions"], strict=True)):
        for line, said in enumerate(session):
            turns.append(Turn(f"{number}:{line}", said["role"], said["content"], _time(date), str(number)))
            if said.get("has_answer"):
                gold.append(Gold(frozenset([turns[-1].id])))
    id_ = case["question_id"]
    abstains = id_.endswith("_abs")
    group, evidence = ("abstention", ()) if abstains else (case["question_type"], tuple(gold))
    asked = id_, case["question"], _time(case["question_date"]), group, evidence, str(case["answer"])
    question = Question(*asked, rule=rule_for(group))
    return History(id_, sorted(turns, key=lambda turn: turn.at), [question])


def _time(text: str) -> datetime:
    """As in "2023/05/20 (Sat) 02:21"."""
    return datetime.strptime(f"{text[:10]} {text[-5:]}", "%Y/%m/%d %H:%M").replace(tzinfo=UTC)
