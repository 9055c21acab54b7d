"""A run's plots, as PNG files."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rootwise.evals.journal import Row
from rootwise.evals.runner import Trial
from rootwise.evals.summary import Estimate, Summary

_TITLES = {"evidence": "Evidence recall", "score": "Answer score"}


def draw(folder: Path, summary: Summary, outcomes: Sequence[tuple[Trial, Row]]) -> None:
    for name, title in _TITLES.items():
        series: dict[str, dict[int, Estimate]] = {}
        for figures in summary.results:
            if measure := getattr(figures, name):
                series.setdefault(figures.system, {})[figures.budget] = measure.mean
        if series:
            axes = _axes()
            (_lines if len(next(iter(series.values()))) > 1 else _bars)(axes, series, f"{title}, with 95% interval")
            _save(axes, folder / f"{name}.png")
    if any(figures.tokens_per_100_turns is not None for figures in summary.results):
        _growth(folder / "tokens.png", outcomes)


def _axes() -> Axes:
    axes = Figure(figsize=(7, 4.2), layout="constrained").subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return axes


def _save(axes: Axes, path: Path) -> None:
    assert isinstance(axes.figure, Figure)
    axes.figure.savefig(path, dpi=110)


def _lines(axes: Axes, series: dict[str, dict[int, Estimate]], title: str) -> None:
    for system, points in series.items():
        budgets = sorted(points)
        axes.plot(budgets, [points[budget].value for budget in budgets], marker="o", label=system)
        axes.fill_between(budgets, [points[b].low for b in budgets], [points[b].high for b in budgets], alpha=0.15)
    axes.set(xscale="log", xlabel="Budget, tokens", ylabel=title, ylim=(0, 1.02))
    axes.set_xticks(budgets, [f"{budget:,}" for budget in budgets])
    axes.minorticks_off()
    axes.legend(frameon=False)


def _bars(axes: Axes, series: dict[str, dict[int, Estimate]], title: str) -> None:
    points = [point for own in series.values() for point in own.values()]
    errors = [[max(0.0, p.value - p.low) for p in points], [max(0.0, p.high - p.value) for p in points]]
    axes.barh(list(series), [point.value for point in points], xerr=errors)
    axes.set(xlabel=title, xlim=(0, 1.02))
    axes.invert_yaxis()


def _growth(path: Path, outcomes: Sequence[tuple[Trial, Row]]) -> None:
    axes, budget = _axes(), max(trial.budget for trial, _ in outcomes)
    for system in dict.fromkeys(trial.system for trial, _ in outcomes):
        rows = [row for trial, row in outcomes if (trial.system, trial.budget) == (system, budget) and row["tokens"]]
        if rows:
            axes.scatter([row["turns"] for row in rows], [row["tokens"] for row in rows], s=9, label=system)
    axes.set(yscale="log", xlabel="Turns so far", ylabel="Context, tokens")
    axes.legend(frameon=False)
    _save(axes, path)
