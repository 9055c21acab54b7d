"""`rootwise eval`. Its libraries are imported late, so that other commands start quickly."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from pydantic_core import to_jsonable_python
from rich import box
from rich.table import Table
from rich.text import Text

from rootwise.cli.app import Shell, command, extra, progress_bars, warn
from rootwise.cli.reading import Router
from rootwise.config import Config
from rootwise.errors import InputError
from rootwise.text.safety import one_line

if TYPE_CHECKING:
    from collections.abc import Sequence

    from rootwise.evals.cases import History
    from rootwise.evals.runner import Run
    from rootwise.evals.summary import Figures, Measure, Summary

Concurrency = Annotated[int, typer.Option(min=1, help="The most model calls at once.")]
_DATA_SETS = "imlogic, imlogic-conversations, locomo, locomo-plus, prefeval, realmem, knowme, longmemeval or suite."
_SYSTEMS = (
    "none, full, bm25, dense, hybrid, rerank, mem0, any of those five +roots, rootwise, or an ablation: leaves-only, "
    "no-claims, flat-nodes, no-root-memories, no-router, no-rules, no-evidence. The first is the baseline. "
    "May be repeated. Default: hybrid, dense and rootwise."
)


@command("eval", reads_files=True)
def evaluate(
    shell: Shell,
    data_set: Annotated[str, typer.Argument(help=_DATA_SETS)],
    paths: Annotated[list[Path], typer.Argument(help="Its files, or a folder that holds them.")],
    out: Annotated[Path, typer.Option(help="The run's folder. Give it again to resume.")],
    system: Annotated[list[str] | None, typer.Option(help=_SYSTEMS)] = None,
    budget: Annotated[list[int] | None, typer.Option(min=1, help="Tokens. May be repeated. Default: 1000.")] = None,
    group: Annotated[list[str] | None, typer.Option(help="Only this kind of question. May be repeated.")] = None,
    sample: Annotated[int | None, typer.Option(min=1, help="Only so many questions, drawn at random.")] = None,
    seed: Annotated[int, typer.Option(help="For the sample and the order of options.")] = 0,
    answerer: Annotated[str | None, typer.Option(help="The model that answers. Default: no answers.")] = None,
    answerer_base_url: Annotated[str | None, typer.Option(help="Default: --llm-base-url.")] = None,
    judge: Annotated[
        str | None, typer.Option(help="The model that grades open answers. Default: the answerer.")
    ] = None,
    judge_base_url: Annotated[str | None, typer.Option(help="A compatible server for the judge.")] = None,
    audit: Annotated[
        int | None, typer.Option(min=1, help="Ask no questions. Have --judge check so many conclusions of each kind.")
    ] = None,
    router: Router = None,
    concurrency: Concurrency = 4,
) -> None:
    """Compare memory systems on a benchmark, or audit what rootwise concludes from it. It touches no store of yours."""
    with extra("eval"):
        from rootwise.evals import files, loaders, plots, runner, summary
    if judge and not (answerer or audit):
        raise InputError("--judge needs an --answerer, or --audit.")
    if audit and (answerer or system or budget or not judge):
        raise InputError("--audit needs a --judge, and takes no --answerer, --system or --budget.")
    run = runner.Run(
        folder=out,
        systems=system or ["hybrid", "dense", "rootwise"],
        budgets=budget or [1000],
        seed=seed,
        llm=(shell.llm, shell.llm_base_url) if shell.llm else None,
        router=router,
        answerer=(answerer, answerer_base_url or shell.llm_base_url) if answerer else None,
        judge=(judge, judge_base_url) if judge else None,
        config=Config(model_concurrency=concurrency),
    )
    histories = runner.sample(loaders.load(data_set, paths), sample, seed, group or ())
    if audit:
        _audit(shell, run, histories, audit)
        return
    with progress_bars() as progress:
        outcomes = runner.execute(run, histories, progress)
    result = summary.summarise(outcomes, answered=bool(answerer))
    files.write_json(out / "results.json", to_jsonable_python(result))
    plots.draw(out, result, outcomes)
    shell.show(result, _table(result), *_notes(result), f"Results by group, and plots, are in {out}.")
    if result.first_failure:
        warn(
            f"Failed calls count as wrong, and the same command retries them. The first: {result.first_failure}", "red"
        )
        raise typer.Exit(1)


def _audit(shell: Shell, run: "Run", histories: "Sequence[History]", each: int) -> None:
    from rootwise.evals import audit, files

    with progress_bars() as progress:
        report = audit.audit(run, histories, each, progress)
    files.write_json(run.folder / "audit.json", to_jsonable_python(report))
    table = Table("conclusion", "made", "judged", "right", box=box.SIMPLE_HEAD)
    for share in (*report.shares, *report.calibration):
        right = f"{share.right / share.judged:.0%}" if share.judged else ""
        table.add_row(share.name, f"{share.made:,}", f"{share.judged:,}", right)
    shell.show(report, table, f"What the judge rejected, and why, is in {run.folder / 'audit.json'}.")
    if report.first_failure:
        warn(f"Some were not judged, and the same command retries them. The first: {report.first_failure}", "red")
        raise typer.Exit(1)


def _cells(figures: "Figures") -> dict[str, str]:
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


def _measure(measure: "Measure | None") -> str:
    if measure is None:
        return ""
    mean, gain = measure.mean, measure.gain
    relative = f"\n{gain.value:+.0%} ({gain.low:+.0%}, {gain.high:+.0%})" if gain else ""
    return f"{mean.value:.3f} ({mean.low:.2f}, {mean.high:.2f}){relative}"


def _table(result: "Summary") -> Table:
    rows, first = [_cells(figures) for figures in result.results], result.results[0]
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
    caption = f"{first.questions:,} questions, 95% intervals, gains relative to {first.system}"
    table = Table(*columns, box=box.SIMPLE_HEAD, caption=caption)
    for row in rows:
        table.add_row(*(Text(row[name]) for name in columns))
    return table


def _notes(result: "Summary") -> list[str]:
    notes = [
        f"{figures.system} at {figures.budget:,} fell for: "
        + ", ".join(f"{one_line(k)} {n}" for k, n in sorted(figures.traps.items()))
        for figures in result.results
        if figures.traps
    ]
    longest = result.longest_option
    return notes if longest is None else [*notes, f"Always choosing the longest option scores {longest:.3f}."]
