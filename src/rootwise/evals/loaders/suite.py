"""rootwise's own format, for any history: users, each with sessions of messages and with questions."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from rootwise.evals.cases import Gold, History, Question, Turn
from rootwise.evals.files import given_or_found, read_json, reading
from rootwise.text.dates import in_its_zone


def load(paths: Sequence[Path]) -> Iterator[History]:
    for path in given_or_found(paths, "*.json*"):
        with reading(path):
            yield from (_history(user) for user in read_json(path)["users"])


def _history(user: dict[str, Any]) -> History:
    turns = [
        Turn(m["id"], m["role"], m["content"], at, session["id"], m.get("name"), m.get("origin"))
        for session in user["sessions"]
        for m in session["messages"]
        for at in [in_its_zone(m.get("at") or session["at"])]
    ]
    said, questions = {turn.id: turn.content for turn in turns}, []
    for number, asked in enumerate(user["questions"]):
        spans = asked.get("spans", {})
        gold = [Gold(frozenset([id_]), spans.get(id_) or asked.get("span", said[id_])) for id_ in asked.get("gold", [])]
        group, options, now = asked.get("group", "all"), asked.get("options", {}), asked.get("now", user["now"])
        own = str(number), asked["query"], in_its_zone(now), group, tuple(gold), asked.get("answer"), options
        questions.append(Question(*own, rule=asked.get("rule")))
    return History(user["user_id"], turns, questions)
