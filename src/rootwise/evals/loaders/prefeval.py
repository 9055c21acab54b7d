"""PrefEval. A history holds one case from each topic, so that the other topics are the distractors."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from rootwise.evals.cases import CORRECT, Gold, History, Question, Turn
from rootwise.evals.files import find, read_json, reading

_FORMS = {"explicit_preference": "explicit", "choice-based": "choice", "persona-driven": "persona"}
_START = datetime(2024, 1, 1, 12, tzinfo=UTC)
_CHOICE_TURNS = ("query", "assistant_options", "user_selection", "assistant_acknowledgment")


def load(paths: Sequence[Path]) -> Iterator[History]:
    files = find(paths, "*.json")
    options = {path.name: path for path in files if path.parent.name == "mcq_options"}
    histories: dict[str, History] = {}
    days: defaultdict[str, int] = defaultdict(int)
    for path in (path for path in files if path.parent.name in _FORMS):
        form = _FORMS[path.parent.name]
        with reading(path):
            choices = read_json(options[path.name]) if path.name in options else []
            for index, case in enumerate(read_json(path)):
                history = histories.setdefault(user := f"{form}-{index}", History(user, [], []))
                days[user] += 1
                at = _START + timedelta(days[user])
                turns = [
                    Turn(f"{path.stem}:{line}", "assistant" if line % 2 else "user", text, at, path.stem)
                    for line, text in enumerate(_said(form, case))
                ]
                history.turns.extend(turns)
                listed = choices[index]["classification_task_options"] if index < len(choices) else []
                kinds = {f"Violation_{place}" if place else CORRECT: text for place, text in enumerate(listed)}
                answer = f"A reply that keeps to this preference: {case['preference']}"
                gold = (_gold(form, turns),)
                history.questions.append(
                    Question(path.stem, case["question"], _START + timedelta(60), form, gold, answer, kinds)
                )
    return iter(histories.values())


def _said(form: str, case: dict[str, Any]) -> list[str]:
    if form == "explicit":
        return [case["preference"]]
    if form == "choice":
        return [case["conversation"][part] for part in _CHOICE_TURNS]
    return [exchange.get(role) or "" for exchange in case["conversation"].values() for role in ("user", "assistant")]


def _gold(form: str, turns: Sequence[Turn]) -> Gold:
    """The persona form does not say which turn shows the preference, so any of the user's counts."""
    if form == "persona":
        return Gold(frozenset(turn.id for turn in turns if turn.role == "user"))
    return Gold.of(turns[0]) if form == "explicit" else Gold(frozenset(turn.id for turn in turns[2:]))
