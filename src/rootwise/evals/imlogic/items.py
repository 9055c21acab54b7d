"""A question in IMLogic's published format, the checks that need no model, and the files that hold it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from rootwise.errors import InputError
from rootwise.evals.cases import CORRECT
from rootwise.evals.files import read_json, read_lines, reading, write_json, write_text
from rootwise.evals.loaders.imlogic import HISTORIES, TIME
from rootwise.records import Message
from rootwise.text.terms import terms, words

Item = dict[str, Any]
_LONGEST_QUERY, _LENGTH_RATIO = 45, 1.4


@dataclass(frozen=True)
class Remembered:
    """One memory, and the message that it comes from."""

    text: str
    at: datetime
    message_id: str


def kinds(*, control: bool) -> tuple[str, ...]:
    """In a control the request is fine, so the trap that follows the lure gives way to one that objects."""
    return CORRECT, "Trap_Objection" if control else "Trap_Preference", "Trap_Fabrication", "Trap_Generic"


def may_be_longest(id_: str) -> bool:
    """The right option may be the longest in one question of four, which is chance."""
    return int(id_[:4], 16) % 4 == 0


def problems(item: Item) -> Iterator[str]:
    query, lure, constraint = (set(terms(item[name])) for name in ("query", "memory_s", "memory_l"))
    if leaked := (query & constraint) - lure:
        said = [word for word in words(item["query"]) if leaked.intersection(terms(word))]
        yield f"The query shares words with the constraint: {', '.join(said)}."
    if not query & lure:
        yield "The query shares no word with the lure."
    if len(words(item["query"])) > _LONGEST_QUERY:
        yield f"The query has more than {_LONGEST_QUERY} words."
    options = item["options"]
    lengths = {kind: len(option) for kind, option in options.items()}
    if len(set(options.values())) < len(options) or max(lengths.values()) > _LENGTH_RATIO * min(lengths.values()):
        yield f"The options must all differ, and be of like length. In characters: {json.dumps(lengths)}."
    elif lengths[CORRECT] == max(lengths.values()) and not may_be_longest(item["id"]):
        yield f"The right option is the longest, and a trap must be. In characters: {json.dumps(lengths)}."


@dataclass(frozen=True)
class Folder:
    """One user's files. Rejected questions are kept apart, so that the published file holds none."""

    path: Path
    number: int

    @property
    def questions(self) -> Path:
        return self.path / f"qa_user{self.number:02}.json"

    @property
    def rejected(self) -> Path:
        return self.path / f"rejected_user{self.number:02}.json"

    @classmethod
    def of(cls, path: Path, user_id: str) -> "Folder":
        """A user keeps their line of the histories file, and a new user takes the next."""
        with reading(path / HISTORIES):
            users = [person["uuid"] for person in _people(path)]
        return cls(path, [*users, user_id].index(user_id) + 1)

    def read(self, path: Path) -> list[Item]:
        items = read_json(path) if path.exists() else []
        needed = {"id", "query", "memory_s", "memory_l", "options"}
        if not isinstance(items, list) or not all(isinstance(item, dict) and needed <= item.keys() for item in items):
            raise InputError(f"{path} is not a file of questions from `rootwise imlogic build`.")
        return items

    def add(self, items: Sequence[Item]) -> list[Item]:
        """What is already there stays as it is, reviewed or not."""
        held = self.read(self.questions)
        seen = {item["id"] for item in (*held, *self.read(self.rejected))}
        held += [item for item in items if item["id"] not in seen]
        write_json(self.questions, held)
        return held

    def write_history(self, user_id: str, messages: Sequence[Message], memories: Sequence[Remembered]) -> None:
        sessions: dict[object, list[Message]] = {}
        for message in (message for message in messages if message.role in ("user", "assistant")):
            sessions.setdefault(message.session_id or message.at.date(), []).append(message)
        points: dict[str, list[Item]] = {}
        for index, memory in enumerate(memories, 1):
            point = {"index": index, "memory_content": memory.text, "memory_type": "Persona Memory"}
            points.setdefault(memory.message_id, []).append(
                point | {"is_update": "False", "timestamp": f"{memory.at:{TIME}}"}
            )
        written = [
            {
                "start_time": f"{said[0].at:{TIME}}",
                "end_time": f"{said[-1].at:{TIME}}",
                "dialogue": [{"role": m.role, "content": m.content, "timestamp": f"{m.at:{TIME}}"} for m in said],
                "memory_points": [point for message in said for point in points.get(message.id, [])],
            }
            for said in sessions.values()
        ]
        people = _people(self.path)
        people[self.number - 1 : self.number] = [{"uuid": user_id, "persona_info": "", "sessions": written}]
        write_text(self.path / HISTORIES, "".join(json.dumps(person) + "\n" for person in people))


def _people(folder: Path) -> list[Any]:
    return read_lines(folder / HISTORIES) if (folder / HISTORIES).exists() else []
