"""The results of `rootwise eval` as Rich tables."""

from rich import box
from rich.table import Table
from rich.text import Text

from rootwise.evals.audit import Report
from rootwise.evals.summary import Figures, Measure, Summary
from rootwise.text.safety import one_line


def audit_table(report: Report) -> Table:
    table = Table("conclusion", "made", "judged", "right", box=box.SIMPLE_HEAD)
    for share in (*report.shares, *report.calibration):
        right = f"{share.right / share.judged:.0%}" if share.judged else ""
        table.add_row(share.name, f"{share.made:,}", f"{share.judged:,}", right)
    return table


def _cells(figures: Figures) -> dict[str, str]:
    growth = figures.tokens_per_100_turns
    return {
        "system": figures.system,
        "budget": f"{figures.budget:,}",
        "evidence": _measure(figures.evidence),
        "answers": _measure(figures.score),
        "tokens\nmean, P95": f"{figures.tokens_mean:,.0f}, {figures.tokens_p95:,.0f}",
        "per 100\nturns": "" if growth is None else f"{growth:+,.0f}",
        "ms\np50": f"{figures.ms_p50:,.1f}",
        "calls": f"{figures.calls or ''}",
        "failed": f"{figures.failed or ''}",
    }


def _measure(measure: Measure | None) -> str:
    if measure is None:
        return ""
    mean, gain = measure.mean, measure.gain
    relative = f"\n{gain.value:+.0%} ({gain.low:+.0%}, {gain.high:+.0%})" if gain else ""
    return f"{mean.value:.3f} ({mean.low:.2f}, {mean.high:.2f}){relative}"


def summary_table(result: Summary) -> Table:
    rows, first = [_cells(figures) for figures in result.results], result.results[0]
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
    caption = f"{first.questions:,} questions, 95% intervals, gains relative to {first.system}"
    table = Table(*columns, box=box.SIMPLE_HEAD, caption=caption)
    for row in rows:
        table.add_row(*(Text(row[name]) for name in columns))
    return table


def summary_notes(result: Summary) -> list[str]:
    notes = [
        f"{figures.system} at {figures.budget:,} fell for: "
        + ", ".join(f"{one_line(k)} {n}" for k, n in sorted(figures.traps.items()))
        for figures in result.results
        if figures.traps
    ]
    longest = result.longest_option
    return notes if longest is None else [*notes, f"Always choosing the longest option scores {longest:.3f}."]
