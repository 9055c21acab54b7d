"""IMLogic: a file of questions for each user, over that user's line of a HaluMem file."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from rootwise.evals.cases import CORRECT, Gold, History, Question, Turn
from rootwise.evals.files import find, read_json, read_lines, reading

HISTORIES = "HaluMem-Medium.jsonl"
TIME, DAY = "%b %d, %Y, %H:%M:%S", "%b %d, %Y"

_Person = dict[str, Any]


def memory_level(paths: Sequence[Path]) -> Iterator[History]:
    """The systems are given the memory points."""
    return _load(paths, _points)


def conversation_level(paths: Sequence[Path]) -> Iterator[History]:
    """The systems are given the dialogue."""
    return _load(paths, _dialogue)


def _load(paths: Sequence[Path], read: Callable[[_Person], list[Turn]]) -> Iterator[History]:
    source = find(paths, "HaluMem*.jsonl")[-1]
    people = read_lines(source)
    with reading(source):
        points = [{turn.content: turn.session for turn in _points(person)} for person in people]
    for path in find(paths, "qa_user*.json"):
        with reading(path):
            items = read_json(path)
            items = items["questions"] if isinstance(items, dict) else items
            line = _line_of(path, items, points)
            with reading(source):
                turns = read(people[line])
            questions = [_question(number, item, turns, points[line]) for number, item in enumerate(items)]
        yield History(path.stem.removeprefix("qa_"), turns, questions)


def _line_of(path: Path, items: list[dict[str, Any]], points: list[dict[str, str]]) -> int:
    """The line that holds most of the questions' memories. The file's number settles a tie."""
    number = int(re.sub(r"\D", "", path.stem) or 0)
    held = [sum(_constraint(item) in own for item in items) for own in points]
    if items and not any(held):
        raise ValueError("no user in the HaluMem file has its memories")
    return max(range(len(points)), key=lambda line: (held[line], line + 1 == number))


def _constraint(item: dict[str, Any]) -> str:
    """Older files call the lure `memory_d` and the constraint `memory_t`."""
    return str(item.get("memory_t") or item["memory_l"])


def _question(number: int, item: dict[str, Any], turns: list[Turn], sessions: dict[str, str]) -> Question:
    text, gold = _constraint(item), None
    if quoting := frozenset(turn.id for turn in turns if text in turn.content):
        gold = Gold(quoting, text)
    elif text in sessions:
        # A memory point is no quote, so in the dialogue its whole session stands for it.
        gold = Gold(frozenset(turn.id for turn in turns if turn.session == sessions[text]))
    at = _time(item["query_time"]) if item.get("query_time") else turns[-1].at
    options = {kind: str(option) for kind, option in item["options"].items() if option}
    evidence = (gold,) if gold and not item.get("control") else ()
    group = str(item.get("category", "all"))
    return Question(str(item.get("id", number)), item["query"], at, group, evidence, options[CORRECT], options)


def _points(person: _Person) -> list[Turn]:
    return [
        Turn(f"{number}:{line}", "user", point["memory_content"], _when(point, session), str(number), origin="imported")
        for number, session in enumerate(person["sessions"])
        for line, point in enumerate(session.get("memory_points") or [])
    ]


def _dialogue(person: _Person) -> list[Turn]:
    return [
        Turn(f"{number}:{line}", said["role"], said["content"], _when(said, session), str(number))
        for number, session in enumerate(person["sessions"])
        for line, said in enumerate(session["dialogue"])
    ]


def _when(entry: dict[str, Any], session: dict[str, Any]) -> datetime:
    return _time(entry.get("timestamp") or session["start_time"])


def _time(text: str) -> datetime:
    return datetime.strptime(text, TIME if ":" in text else DAY).replace(tzinfo=UTC)
