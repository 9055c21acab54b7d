"""From one user's memories to questions. Every reply is recorded as it comes, so a build resumes for free."""

import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from rootwise.errors import InputError
from rootwise.evals.imlogic import generate, judge, mine, tag
from rootwise.evals.imlogic.items import Folder, Item, Remembered, problems
from rootwise.evals.journal import Journal, Row
from rootwise.evals.loaders.imlogic import DAY
from rootwise.evals.model import Model, Plan
from rootwise.memory import Memory
from rootwise.records import fingerprint
from rootwise.results import Progress

Thing = TypeVar("Thing")

_LURES = ("preferences", "plans", "relationships", "opinions", "goals")
_CONSTRAINTS = ("states", "assets", "goals", "plans", "background")
_LURES_AT_ONCE, _CONSTRAINTS_AT_ONCE, _TAGS_AT_ONCE, _QUESTIONS_AT_ONCE = 120, 40, 60, 8
_REFINEMENTS = 3
_LONGEST_MEMORY = 600


@dataclass(frozen=True)
class Built:
    """`discarded` questions were still faulty after the last refinement. `failed` steps are tried by the next build."""

    file: Path
    questions: int
    controls: int
    discarded: int
    failed: int
    calls: int
    first_failure: str | None


def memories_of(memory: Memory, user_id: str, *, raw: bool) -> list[Remembered]:
    """The leaves that still hold, or with `raw` the user's own messages, so that no extraction has a say."""
    if raw:
        found = [Remembered(m.content, m.at, m.id) for m in memory.messages(user_id=user_id) if m.role == "user"]
    else:
        leaves = memory.nodes(user_id=user_id, level="leaf")
        found = [Remembered(leaf.text, leaf.sources[0].at, leaf.sources[0].message_id) for leaf in leaves]
    if not (short := {memory.text: memory for memory in found if len(memory.text) <= _LONGEST_MEMORY}):
        raise InputError(f"User {user_id!r} has no memories to build questions from.")
    return sorted(short.values(), key=lambda memory: memory.at)


@dataclass
class Builder:
    model: Model
    folder: Folder
    progress: Progress
    _failures: list[str] = field(default_factory=list)

    def build(self, memories: Sequence[Remembered], questions: int, controls: int) -> Built:
        self._journal = Journal(self.folder.path / f"build_user{self.folder.number:02}.jsonl")
        texts = [memory.text for memory in memories]
        tags = {text: row["tag"] for text, row in self._stage("Tagging", texts, tag.plan, _TAGS_AT_ONCE)}
        pairs = self._mine(memories, tags)
        items: list[Item] = []
        discarded = 0
        for control, wanted in ((False, questions), (True, controls)):
            waiting, made = [pair for pair in pairs if pair["control"] == control], len(items)
            while waiting and (short := wanted - len(items) + made) > 0 and not self._failures:
                passed, faulty = self._write(waiting[:short])
                items, discarded, waiting = items + passed, discarded + faulty, waiting[short:]
        day = f"{memories[-1].at + timedelta(1):{DAY}}"
        held = self.folder.add([_published(item, tags, day) for item in items])
        count = sum(bool(item.get("control")) for item in held)
        first = next(iter(self._failures), None)
        failed = len(self._failures)
        return Built(self.folder.questions, len(held) - count, count, discarded, failed, self.model.calls, first)

    def _mine(self, memories: Sequence[Remembered], tags: dict[str, str]) -> list[Item]:
        """Each constraint's first pair comes before any constraint's second."""
        pairs: dict[str, Item] = {}
        for _, row in self._stage("Mining", list(_pools(memories, tags)), mine.plan, 1):
            for pair in row["pairs"]:
                id_ = fingerprint(pair["memory_s"], pair["memory_l"])[:12]
                turn = sum((p["memory_l"], p["control"]) == (pair["memory_l"], pair["control"]) for p in pairs.values())
                pairs.setdefault(id_, pair | {"id": id_, "turn": turn})
        return sorted(pairs.values(), key=lambda pair: (pair["turn"], pair["id"]))

    def _write(self, items: list[Item]) -> tuple[list[Item], int]:
        """Generate, then judge and refine in turn. Returns the questions that pass, and how many never do."""
        passed: list[Item] = []
        for round_ in range(_REFINEMENTS + 1):
            stage = f"Refining, round {round_}" if round_ else "Generating"
            drafts = [generate.with_draft(*one) for one in self._stage(stage, items, generate.plan, _QUESTIONS_AT_ONCE)]
            judged = [
                item
                | {"problems": [*problems(item), *(f"{point}: {row[point]}" for point in judge.POINTS if row[point])]}
                for item, row in self._stage("Judging", drafts, judge.plan, _QUESTIONS_AT_ONCE)
            ]
            passed += [item for item in judged if not item["problems"]]
            items = [item for item in judged if item["problems"]]
        return passed, len(items)

    def _stage(self, name: str, things: Sequence[Thing], plan: Plan, at_once: int) -> list[tuple[Thing, Row]]:
        keyed: dict[str, Any] = {fingerprint(name, json.dumps(thing, default=repr)): thing for thing in things}
        self.model.fill(self._journal, keyed, plan, partial(self.progress, name), at_once)
        rows = [(thing, self._journal.rows[key]) for key, thing in keyed.items()]
        self._failures += [row["failure"] for _, row in rows if "failure" in row]
        return [(thing, row) for thing, row in rows if "failure" not in row]


def _pools(memories: Sequence[Remembered], tags: dict[str, str]) -> Iterator[mine.Pool]:
    lures, constraints = ([m for m in memories if tags.get(m.text) in side] for side in (_LURES, _CONSTRAINTS))
    for start in range(0, len(constraints) * bool(lures), _CONSTRAINTS_AT_ONCE):
        drawn = random.Random(start).sample(lures, min(len(lures), _LURES_AT_ONCE))
        yield mine.Pool(sorted(drawn, key=lambda lure: lure.at), constraints[start : start + _CONSTRAINTS_AT_ONCE])


def _published(item: Item, tags: dict[str, str], day: str) -> Item:
    category = "control" if item["control"] else f"{tags[item['memory_l']]} over {tags[item['memory_s']]}"
    kept = {name: item[name] for name in ("id", "memory_s", "memory_l", "query", "query_type", "options", "control")}
    return kept | {"query_time": day, "category": category, "verified": False}
