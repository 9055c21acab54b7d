"""`rootwise eval`. Its libraries are imported late, so that other commands start quickly."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rootwise.cli.app import Shell, command, extra, progress_bars, warn
from rootwise.cli.reading import Router
from rootwise.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from rootwise.evals.cases import History
    from rootwise.evals.runner import Run

Concurrency = Annotated[int, typer.Option(min=1, help="The most model calls at once.")]
_DATA_SETS = (
    "imlogic, imlogic-conversations, locomo, locomo-plus, prefeval, realmem, knowme, longmemeval, beam or suite."
)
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
        from pydantic_core import to_jsonable_python

        from rootwise.cli.result_tables import summary_notes, summary_table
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
        config=shell.config(model_concurrency=concurrency),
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
    shell.show(result, summary_table(result), *summary_notes(result), f"Results by group, and plots, are in {out}.")
    if result.first_failure:
        warn(
            f"Failed calls count as wrong, and the same command retries them. The first: {result.first_failure}", "red"
        )
        raise typer.Exit(1)


def _audit(shell: Shell, run: "Run", histories: "Sequence[History]", each: int) -> None:
    from pydantic_core import to_jsonable_python

    from rootwise.cli.result_tables import audit_table
    from rootwise.evals import audit, files

    with progress_bars() as progress:
        report = audit.audit(run, histories, each, progress)
    files.write_json(run.folder / "audit.json", to_jsonable_python(report))
    shell.show(report, audit_table(report), f"What the judge rejected, and why, is in {run.folder / 'audit.json'}.")
    if report.first_failure:
        warn(f"Some were not judged, and the same command retries them. The first: {report.first_failure}", "red")
        raise typer.Exit(1)
