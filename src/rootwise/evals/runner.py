"""One run: record each system's context for each question, then have a model answer from those records."""

import json
import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate, product
from pathlib import Path
from typing import Any

from rootwise.config import Config
from rootwise.errors import InputError, ModelError
from rootwise.evals.cases import History, Question
from rootwise.evals.evidence import evidence_recall
from rootwise.evals.files import read_json, write_json
from rootwise.evals.journal import Journal, Row
from rootwise.evals.model import Model
from rootwise.evals.systems import Learner, System, Systems, count_tokens, transcript_line
from rootwise.records import fingerprint
from rootwise.results import Progress, Usage

# A model's name or object, and the URL of a compatible server.
Endpoint = tuple[object, str | None]


@dataclass(frozen=True)
class Run:
    """`llm` is rootwise's own reasoner. `answerer` answers for every system, and `judge` grades open answers."""

    folder: Path
    systems: Sequence[str]
    budgets: Sequence[int]
    seed: int = 0
    llm: Endpoint | None = None
    router: str | None = None
    answerer: Endpoint | None = None
    judge: Endpoint | None = None
    config: Config = field(default_factory=Config)


@dataclass(frozen=True)
class Trial:
    system: str
    budget: int
    history: History
    question: Question

    @property
    def key(self) -> str:
        return json.dumps([self.system, self.budget, self.history.user_id, self.question.id])


def sample(histories: Sequence[History], count: int | None, seed: int, groups: Sequence[str] = ()) -> list[History]:
    """A seeded sample of the questions in the given groups, or in all."""
    known = {question.group for history in histories for question in history.questions}
    if unknown := set(groups) - known:
        raise InputError(f"There is no group {min(unknown)!r}. The groups are {', '.join(sorted(known))}.")
    keys = [(h.user_id, q.id) for h in histories for q in h.questions if not groups or q.group in groups]
    kept = set(random.Random(seed).sample(keys, min(count or len(keys), len(keys))))
    narrowed = (replace(h, questions=[q for q in h.questions if (h.user_id, q.id) in kept]) for h in histories)
    return [history for history in narrowed if history.questions]


def execute(run: Run, histories: Sequence[History], progress: Progress) -> list[tuple[Trial, Row]]:
    """Every trial with what is known of it. Whatever the folder already records is not done again."""
    contexts = Journal(run.folder / "contexts.jsonl")
    remember_settings(run, histories)
    trials = [
        Trial(system, budget, history, question)
        for history in histories
        for question in sorted(history.questions, key=partial(_seen, history))
        for system, budget in product(dict.fromkeys(run.systems), dict.fromkeys(run.budgets))
    ]
    with ExitStack() as stack:
        options = dict(zip(("llm", "llm_base_url"), run.llm or (), strict=False)) | {"router": run.router}
        factory = Systems(run.folder, run.config, options, stack)
        systems = {name: factory.build(name) for name in run.systems}
        waiting = [trial for trial in trials if not contexts.done(trial.key)]
        for done, (trial, row) in enumerate(_recall_all(systems, waiting), 1):
            contexts.put(trial.key, row)
            progress("Recalling", done, len(waiting))
    answers = _answer_all(run, [trial for trial in trials if contexts.done(trial.key)], contexts, progress)
    return [(trial, _merged([contexts.rows[trial.key], *answers.get(trial.key, [])])) for trial in trials]


def _seen(history: History, question: Question) -> int:
    return len(history.turns) if question.after is None else question.after


def remember_settings(run: Run, histories: Sequence[History]) -> None:
    """Systems, budgets and questions may be added to a run. Anything else would mix unlike results."""
    path = run.folder / "settings.json"
    settings: dict[str, Any] = {"seed": run.seed, "llm": run.llm and str(run.llm[0]), "router": run.router}
    settings |= {name: str(model[0]) for name in ("answerer", "judge") if (model := getattr(run, name))}
    settings |= {f"history {h.user_id}": fingerprint(*(turn.content for turn in h.turns)) for h in histories}
    settings |= {
        f"question {q.id} of {h.user_id}": fingerprint(q.query, q.answer, q.options)[:8]
        for h in histories
        for q in h.questions
    }
    before = read_json(path) if path.exists() else {}
    if changed := [name for name, value in settings.items() if before.get(name, value) != value]:
        raise InputError(f"{run.folder} holds a run with another {changed[0]}. Give a new folder.")
    write_json(path, before | settings)


def _recall_all(systems: dict[str, System], trials: Sequence[Trial]) -> Iterator[tuple[Trial, Row]]:
    learned: dict[Learner, tuple[tuple[str, int], int | ModelError]] = {}
    billed: set[object] = set()
    lengths: dict[str, list[int]] = {}
    for trial in trials:
        history, question, system = trial.history, trial.question, systems[trial.system]
        point = user_id, seen = history.user_id, _seen(history, question)
        row: Row = {"turns": seen, "calls": 0, "tokens": 0, "evidence": 0.0 if question.gold else None}
        try:
            for learn in system.learners:
                if learn not in learned or learned[learn][0] != point:
                    learned[learn] = point, _attempt(partial(learn, user_id, history.turns[:seen]))
                if isinstance(cost := learned[learn][1], ModelError):
                    raise cost
                # Systems that share a store are each billed for it, once.
                bill = learn, point, trial.system, trial.budget
                row["calls"] += cost * (bill not in billed)
                billed.add(bill)
            started = time.perf_counter()
            recalled = system.recall(user_id, question, trial.budget)
            row |= {"ms": 1000 * (time.perf_counter() - started), "calls": row["calls"] + recalled.calls}
            row |= {"text": recalled.text, "tokens": count_tokens(recalled.text)}
            row["evidence"] = evidence_recall(question.gold, recalled.shown)
        except ModelError as error:
            row["failure"] = str(error)
        if trial.system == "full":
            if user_id not in lengths:
                lengths[user_id] = [0, *accumulate(count_tokens(transcript_line(turn)) for turn in history.turns)]
            row |= {"tokens": lengths[user_id][seen], "evidence": 1.0 if question.gold else None}
        yield trial, row


def _attempt(learn: Callable[[], Usage]) -> int | ModelError:
    try:
        return learn().calls
    except ModelError as error:
        return error


def _context(trial: Trial, contexts: Journal) -> str:
    if trial.system == "full":
        return "".join(map(transcript_line, trial.history.turns[: _seen(trial.history, trial.question)]))
    return str(contexts.rows[trial.key]["text"])


def _answer_all(run: Run, trials: Sequence[Trial], contexts: Journal, progress: Progress) -> dict[str, list[Row]]:
    if run.answerer is None:
        return {}
    answers, grades = Journal(run.folder / "answers.jsonl"), Journal(run.folder / "grades.jsonl")
    with Model(*run.answerer, run.config) as model:
        # Imported once the model has shown that its libraries are installed.
        from rootwise.evals import answering

        # The shuffle depends on the question alone, so that every system meets the same order.
        asked = {
            t.key: answering.Asked(t.question, partial(_context, t, contexts), f"{run.seed} {t.question.query}")
            for t in trials
        }
        closed = {key: one for key, one in asked.items() if one.question.options}
        open_ = {key: one for key, one in asked.items() if one.question.answer and key not in closed}
        model.fill(answers, closed, answering.choose, partial(progress, "Choosing"))
        model.fill(answers, open_, answering.answer, partial(progress, "Answering"))
    replies = {key: (one.question, answers.rows[key]["reply"]) for key, one in open_.items() if answers.done(key)}
    with Model(*(run.judge or run.answerer), run.config) as model:
        model.fill(grades, replies, answering.judge, partial(progress, "Judging"))
    return {key: [journal.rows[key] for journal in (answers, grades) if key in journal.rows] for key in asked}


def _merged(rows: Sequence[Row]) -> Row:
    return {name: value for row in rows for name, value in row.items()} | {"calls": sum(row["calls"] for row in rows)}
