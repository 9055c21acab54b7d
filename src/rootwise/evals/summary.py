"""Figures for each system and budget, with 95% bootstrap intervals over questions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean

import numpy as np

from rootwise.evals.cases import CORRECT, Question
from rootwise.evals.journal import Row
from rootwise.evals.runner import Trial

_RESAMPLES = 2000


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Measure:
    """`gain` is relative to the run's first system, on the same questions and at the same budget."""

    mean: Estimate
    count: int
    gain: Estimate | None
    groups: dict[str, float]


@dataclass(frozen=True)
class Figures:
    system: str
    budget: int
    questions: int
    failed: int
    evidence: Measure | None
    score: Measure | None
    traps: dict[str, int]
    tokens_mean: float
    tokens_p95: float
    tokens_per_100_turns: float | None
    calls: int
    ms_p50: float
    ms_p95: float


@dataclass(frozen=True)
class Summary:
    """`longest_option` is the score of always choosing the longest, which needs no memory."""

    results: list[Figures]
    longest_option: float | None
    first_failure: str | None


def summarise(outcomes: Sequence[tuple[Trial, Row]], *, answered: bool) -> Summary:
    cells: defaultdict[tuple[str, int], list[tuple[Question, Row]]] = defaultdict(list)
    for trial, row in outcomes:
        # A failed call counts as a wrong answer.
        scored = answered and bool(trial.question.options or trial.question.answer)
        cells[trial.system, trial.budget].append((trial.question, {"score": 0.0 if scored else None} | row))
    first = outcomes[0][0]
    results = [
        _figures(system, budget, cell, None if system == first.system else cells[first.system, budget])
        for (system, budget), cell in cells.items()
    ]
    longest = [_longest(question.options) for question, _ in cells[first.system, first.budget] if question.options]
    failure = next((row["failure"] for _, row in outcomes if "failure" in row), None)
    return Summary(results, mean(longest) if longest else None, failure)


def _longest(options: dict[str, str]) -> float:
    lengths = [len(option) for option in options.values()]
    return (len(options[CORRECT]) == max(lengths)) / lengths.count(max(lengths))


def _figures(
    system: str, budget: int, cell: list[tuple[Question, Row]], baseline: list[tuple[Question, Row]] | None
) -> Figures:
    rows = [row for _, row in cell]
    served = [row for row in rows if "ms" in row] or [{"ms": 0.0, "tokens": 0, "turns": 0}]
    tokens, turns, times = ([row[name] for row in served] for name in ("tokens", "turns", "ms"))
    growing = any(question.after is not None for question, _ in cell) and len(set(turns)) > 1
    return Figures(
        system=system,
        budget=budget,
        questions=len(rows),
        failed=sum("failure" in row for row in rows),
        evidence=_measure("evidence", cell, baseline),
        score=_measure("score", cell, baseline),
        traps=dict(Counter(row["chosen"] for row in rows if row.get("chosen", CORRECT) != CORRECT)),
        tokens_mean=float(np.mean(tokens)),
        tokens_p95=float(np.percentile(tokens, 95)),
        tokens_per_100_turns=100 * float(np.polyfit(turns, tokens, 1)[0]) if growing else None,
        calls=round(sum(row["calls"] for row in rows)),
        ms_p50=float(np.median(times)),
        ms_p95=float(np.percentile(times, 95)),
    )


def _measure(
    name: str, cell: list[tuple[Question, Row]], baseline: list[tuple[Question, Row]] | None
) -> Measure | None:
    kept = [place for place, (_, row) in enumerate(cell) if row[name] is not None]
    if not kept:
        return None
    values = np.array([cell[place][1][name] for place in kept])
    draws = np.random.default_rng(0).integers(len(kept), size=(_RESAMPLES, len(kept)))
    gain = None
    if baseline:
        others = np.array([baseline[place][1][name] for place in kept])
        if (means := others[draws].mean(axis=1)).min() > 0:
            gain = _estimate(values.mean() / others.mean() - 1, values[draws].mean(axis=1) / means - 1)
    groups = np.array([cell[place][0].group for place in kept])
    by_group = {str(group): float(values[groups == group].mean()) for group in np.unique(groups)}
    return Measure(_estimate(values.mean(), values[draws].mean(axis=1)), len(kept), gain, by_group)


def _estimate(value: float, resampled: np.ndarray) -> Estimate:
    return Estimate(float(value), *np.percentile(resampled, [2.5, 97.5]).tolist())
