"""rootwise's own format, for any history: users, each with sessions of messages and with questions."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from rootwise.evals.cases import Gold, History, Question, Turn
from rootwise.evals.files import given_or_found, read_json, reading
from rootwise.text.dates import to_utc


def load(paths: Sequence[Path]) -> Iterator[History]:
    for path in given_or_found(paths, "*.json*"):
        with reading(path):
            yield from (_history(user) for user in read_json(path)["users"])


def _history(user: dict[str, Any]) -> History:
    turns = [
        Turn(m["id"], m["role"], m["content"], to_utc(m.get("at") or session["at"]), session["id"], m.get("name"))
        for session in user["sessions"]
        for m in session["messages"]
    ]
    said, questions = {turn.id: turn.content for turn in turns}, []
    for number, asked in enumerate(user["questions"]):
        gold = tuple(Gold(frozenset([id_]), asked.get("span", said[id_])) for id_ in asked.get("gold", []))
        group, options = asked.get("group", "all"), asked.get("options", {})
        now = to_utc(user["now"])
        questions.append(Question(str(number), asked["query"], now, group, gold, asked.get("answer"), options))
    return History(user["user_id"], turns, questions)
