"""KnowMe: one first-person narrative, with a file of questions and a file of answers for each task."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from rootwise.errors import InputError
from rootwise.evals.cases import Gold, History, Question, Turn
from rootwise.evals.files import find, read_json, reading
from rootwise.text.dates import to_utc

_NOT_NARRATIVE = ("id", "timestamp", "location", "category")


def load(paths: Sequence[Path]) -> Iterator[History]:
    for path in find(paths, "input/dataset*.json"):
        with reading(path):
            turns = [turn for row in read_json(path) if (turn := _turn(row)).content]
        by_id, questions = {turn.id: turn for turn in turns}, []
        for asked in find([path.parent.parent], "*_question.json"):
            task = asked.name.removesuffix("_question.json")
            if not (answered := path.parent.parent / "answer" / f"{task}_answer.json").exists():
                raise InputError(f"{asked} has no answers at {answered}.")
            with reading(asked):
                answers = {row["id"]: row for row in read_json(answered)}
                for row in (row for row in read_json(asked) if row["id"] in answers):
                    answer = answers[row["id"]]
                    cited = answer.get("evidence") or []
                    ids = dict.fromkeys(map(str, cited if isinstance(cited, list) else [cited]))
                    gold = tuple(Gold.of(by_id[id_]) for id_ in ids if id_ in by_id)
                    id_ = f"{task}:{row['id']}"
                    questions.append(Question(id_, row["question"], turns[-1].at, task, gold, str(answer["answer"])))
        yield History(path.stem, turns, questions)


def _turn(row: dict[str, Any]) -> Turn:
    told = [str(value) for key, value in row.items() if key not in _NOT_NARRATIVE and value]
    at = to_utc(row["timestamp"])
    return Turn(str(row["id"]), "user", " ".join(told), at, f"{at:%Y-%m-%d}")
