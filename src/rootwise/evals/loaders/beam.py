"""BEAM: a folder for each long chat, with `chat.json` and `probing_questions/probing_questions.json`."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from rootwise.evals.cases import Gold, History, Question, Turn
from rootwise.evals.files import given_or_found, read_json, reading

_REFERENCES = ("answer", "ideal_answer", "ideal_response", "ideal_summary", "expected_compliance")
# A user's turn ends with its place in the plan from which the chat was generated.
_PLAN_MARK = re.compile(r"\s*->->.*\Z")
_UNDATED = datetime(2024, 1, 1, tzinfo=UTC)


def load(paths: Sequence[Path]) -> Iterator[History]:
    for path in given_or_found(paths, "chat.json"):
        with reading(path):
            turns = list(_turns(read_json(path)))
            asked = read_json(path.parent / "probing_questions" / "probing_questions.json")
            yield History("-".join(path.resolve().parts[-3:-1]), turns, list(_questions(asked, turns)))


def _turns(batches: list[dict[str, Any]]) -> Iterator[Turn]:
    at = _UNDATED
    for number, batch in enumerate(batches):
        for said in (message for exchange in batch["turns"] for message in exchange):
            if anchor := said.get("time_anchor"):
                at = datetime.strptime(anchor, "%B-%d-%Y").replace(tzinfo=UTC)
            yield Turn(str(said["id"]), said["role"], _PLAN_MARK.sub("", said["content"]), at, str(number))


def _questions(by_ability: dict[str, list[dict[str, Any]]], turns: Sequence[Turn]) -> Iterator[Question]:
    known, now = {turn.id for turn in turns}, turns[-1].at + timedelta(1)
    for ability, questions in by_ability.items():
        for number, asked in enumerate(questions):
            ids = [id_ for id_ in dict.fromkeys(_ids(asked.get("source_chat_ids"))) if id_ in known]
            answer = next((str(asked[name]) for name in _REFERENCES if asked.get(name)), None)
            gold = tuple(Gold(frozenset([id_])) for id_ in ids)
            yield Question(f"{ability}-{number}", asked["question"], now, ability, gold, answer)


def _ids(sources: object) -> Iterator[str]:
    """They are a list, or lists by name, such as the original and the updated fact's."""
    if isinstance(sources, dict | list):
        for source in sources.values() if isinstance(sources, dict) else sources:
            yield from _ids(source)
    elif sources is not None:
        yield str(sources)
