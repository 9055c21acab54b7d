"""The systems under test, by name. Those that can share an index or a store do."""

import json
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple, get_args

from rootwise.config import Config, Part
from rootwise.errors import InputError, ModelError
from rootwise.evals.cases import Question, Turn
from rootwise.evals.rival import Mem0Search
from rootwise.evals.searches import FlatSearch, Method, Passages
from rootwise.memory import Memory
from rootwise.models.hub import HubModel
from rootwise.results import Context, Usage
from rootwise.service.addon import AddOn, results_wanted
from rootwise.text.dates import day, to_utc
from rootwise.text.safety import one_line

SEARCHES = (*get_args(Method), "mem0")
ABLATIONS: dict[str, tuple[Part, ...]] = {
    "rootwise": (),
    "leaves-only": ("patterns",),
    "no-claims": ("claims",),
    "flat-nodes": ("paths",),
    "no-root-memories": ("root_memories",),
    "no-router": ("router",),
    "no-rules": ("rules",),
    "no-evidence": ("evidence",),
}
NAMES = ("none", "full", *SEARCHES, *(f"{search}+roots" for search in SEARCHES), *ABLATIONS)

# Given a user's turns so far, which only ever grow.
Learner = Callable[[str, Sequence[Turn]], Usage]


class Shown(NamedTuple):
    """Text in a context and the turns that it comes from. A model's leaf is `reworded`."""

    text: str
    turns: frozenset[str]
    reworded: bool = False


@dataclass(frozen=True)
class Recalled:
    text: str
    shown: Sequence[Shown] = ()
    calls: int = 0


@dataclass(frozen=True)
class System:
    learners: tuple[Learner, ...]
    recall: Callable[[str, Question, int], Recalled]


@cache
def _tokenizer() -> Any:
    return HubModel("openai-community/gpt2", "607a30d783dfa663caf39e06633721c8d4cfcd7e", "", 2).tokenizer()


def count_tokens(text: str) -> int:
    """GPT-2's count: a real tokenizer that anyone can fetch, and the same for every system."""
    return len(_tokenizer().encode(text))


def transcript_line(turn: Turn) -> str:
    return f"- {turn.speaker}{one_line(turn.content)} ({day(turn.at)})\n"


@dataclass
class Systems:
    """`options` are the model's arguments to `Memory`. Stores are kept in `folder`, so that paid work is too."""

    folder: Path
    config: Config
    options: dict[str, Any]
    stack: ExitStack
    _passages: Passages = field(default_factory=Passages)
    _flat: dict[str, FlatSearch] = field(default_factory=dict)
    _synced: dict[str, tuple[Memory, Learner]] = field(default_factory=dict)

    def build(self, name: str) -> System:
        if name not in NAMES:
            raise InputError(f"A system must be one of {', '.join(NAMES)}, not {name!r:.60}.")
        if name in ("none", "full"):
            # The runner supplies the full history itself, since it is too long to record for each question.
            return System((), lambda *_: Recalled(""))
        if name in ABLATIONS:
            return self._rootwise(ABLATIONS[name])
        method: Any = name.removesuffix("+roots")
        flat = self._flat.setdefault(method, FlatSearch(self._passages, method))
        source, learn = (self._mem0, self._mem0.learn) if method == "mem0" else (flat, self._passages.learn)
        if method == name:
            return System((learn,), lambda user_id, question, budget: _search(source, user_id, question, budget))
        return self._with_roots(source, learn)

    def _open(self, path: Path, without: tuple[Part, ...] = ()) -> Memory:
        config = replace(self.config, without=without)
        return self.stack.enter_context(Memory(path, count_tokens=count_tokens, config=config, **self.options))

    @cached_property
    def _scratch(self) -> Path:
        return Path(self.stack.enter_context(tempfile.TemporaryDirectory()))

    @cached_property
    def _mem0(self) -> Mem0Search:
        search = Mem0Search(self._scratch)
        self.stack.callback(search.close)
        return search

    @cached_property
    def _tree(self) -> tuple[Memory, Learner]:
        memory = self._open(self.folder / "rootwise.db")
        return memory, lambda user_id, turns: teach(memory, user_id, turns)

    def _rootwise(self, without: tuple[Part, ...]) -> System:
        whole, learn = self._tree
        memory = self._open(self.folder / "rootwise.db", without) if without else whole

        def recall(user_id: str, question: Question, budget: int) -> Recalled:
            context = memory.recall(question.query, user_id=user_id, budget=budget, now=question.at)
            return self._read(context, lambda id_: id_.removeprefix("#"))

        return System((learn,), recall)

    def _with_roots(self, source: FlatSearch | Mem0Search, learn: Learner) -> System:
        if source.name not in self._synced:
            # Mem0's ids are new in each run, so what was derived from them cannot be kept.
            memory = self._open((self._scratch if source.name == "mem0" else self.folder) / "roots.db")
            self._synced[source.name] = memory, lambda user_id, _: memory.attach(source).sync(user_id=user_id).usage
        memory, sync = self._synced[source.name]
        add_on: AddOn = memory.attach(source)

        def recall(user_id: str, question: Question, budget: int) -> Recalled:
            context = add_on.search(question.query, user_id=user_id, budget=budget, now=question.at)
            return self._read(context, source.turn_of)

        return System((learn, sync), recall)

    def _read(self, context: Context, turn_of: Callable[[str], str]) -> Recalled:
        if context.degraded:
            raise ModelError(context.warning)
        modelled = self.options.get("llm") is not None
        shown = [
            Shown(item.text, frozenset(turn_of(s.message_id) for s in item.sources), modelled and item.level == "leaf")
            for item in context.items
            if item.level in ("message", "leaf")
        ]
        return Recalled(context.text, shown, context.usage.calls)


def teach(memory: Memory, user_id: str, turns: Sequence[Turn]) -> Usage:
    """As an import: all is stored first and then understood, which is what makes a model's calls few."""
    said = [turn for turn in turns if turn.content.strip()]
    held = memory.status(user_id=user_id).messages
    if held > len(said):
        # A resumed run is back at an earlier question, which must not see what came after it.
        memory.forget(user_id=user_id, everything=True)
        held = 0
    if not said[held:]:
        return memory.consolidate(user_id=user_id).usage
    # An import takes bare digits for row numbers, so the ids get a prefix.
    rows = [
        vars(turn) | {"id": f"#{turn.id}", "at": turn.at.isoformat(), "session_id": turn.session}
        for turn in said[held:]
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "turns.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        report = memory.import_chats(path, user_id=user_id)
    if report.skipped:
        raise InputError(f"A turn of {user_id!r} cannot be stored. {report.problems[0]}")
    return report.usage


def _search(source: FlatSearch | Mem0Search, user_id: str, question: Question, budget: int) -> Recalled:
    """As many results as fit, in the layout that the add-on gives them."""
    lines, shown = [], []
    for memory in source.search(question.query, user_id, results_wanted(budget)):
        line = f"- {one_line(memory.text)} ({day(to_utc(memory.at))})\n"
        if (cost := count_tokens(line)) <= budget:
            budget -= cost
            lines.append(line)
            shown.append(Shown(memory.text, frozenset([source.turn_of(memory.id)])))
    return Recalled("".join(lines), shown)
