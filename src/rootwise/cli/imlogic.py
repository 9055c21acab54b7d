"""`rootwise imlogic`: build benchmark questions from a user's memories, and review them."""

from pathlib import Path
from typing import Annotated, Any

import typer

from rootwise.cli import views
from rootwise.cli.app import Shell, app, command, progress_bars, warn
from rootwise.cli.evaluating import Concurrency
from rootwise.errors import InputError
from rootwise.text.safety import one_line

imlogic = typer.Typer(help="Build and review IMLogic questions.", no_args_is_help=True)
app.add_typer(imlogic, name="imlogic")


@command(group=imlogic)
def build(
    shell: Shell,
    folder: Annotated[Path, typer.Argument(help="Where the files go. Give it again to resume, or to add a user.")],
    questions: Annotated[int, typer.Option(min=0, help="How many to aim for.")] = 40,
    controls: Annotated[int, typer.Option(min=0, help="How many more in which the request is fine.")] = 10,
    raw: Annotated[bool, typer.Option("--raw", help="Take the user's messages as the memories, not leaves.")] = False,
    concurrency: Concurrency = 4,
) -> None:
    """Write questions from --user's memories, with --llm. They are unverified until reviewed."""
    from rootwise.evals.imlogic.items import Folder
    from rootwise.evals.model import Model

    if not shell.llm:
        raise InputError("Building questions needs a model: give --llm.")
    config = shell.config(model_concurrency=concurrency)
    with Model(shell.llm, shell.llm_base_url, config) as model, progress_bars() as progress:
        from rootwise.evals.imlogic.build import Builder, memories_of

        with shell.open(reasoning=False) as memory:
            memories, messages = memories_of(memory, shell.user, raw=raw), memory.messages(user_id=shell.user)
        folder.mkdir(parents=True, exist_ok=True)
        files = Folder.of(folder, shell.user)
        files.write_history(shell.user, messages, memories)
        built = Builder(model, files, progress).build(memories, questions, controls)
    counts = f"{views.count(built.questions, 'question')} and {views.count(built.controls, 'control')}"
    shell.show(
        built, f"{built.file} holds {counts}. Discarded {built.discarded}, in {views.count(built.calls, 'call')}."
    )
    if built.failed:
        warn(f"{views.count(built.failed, 'step')} failed, and the same command retries: {built.first_failure}", "red")
        raise typer.Exit(1)


@command(group=imlogic, reads_files=True)
def review(shell: Shell, path: Annotated[Path, typer.Argument(help="A folder from `build`, or one qa file.")]) -> None:
    """Accept, edit or reject each unverified question. Stop at any time, and carry on later."""
    from rootwise.evals.imlogic.review import accept, reject, unreviewed

    waiting, tally = list(unreviewed(path)), {"accepted": 0, "rejected": 0}
    for number, (folder, item) in enumerate(waiting, 1):
        typer.echo(f"\nQuestion {number} of {len(waiting)}", err=True)
        decision, item = _decide(item)
        if decision == "q":
            break
        if decision in ("a", "r"):
            (accept if decision == "a" else reject)(folder, item)
            tally["accepted" if decision == "a" else "rejected"] += 1
    tally["left"] = len(waiting) - sum(tally.values())
    shell.show(tally, ", ".join(f"{count} {name}" for name, count in tally.items()) + ".")


def _decide(item: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    from rootwise.evals.imlogic.items import problems

    while True:
        constraint = "Does not apply" if item.get("control") else "Constraint"
        fields = {"Lure": item["memory_s"], constraint: item["memory_l"], "Query": item["query"], **item["options"]}
        for name, text in fields.items():
            typer.echo(f"{one_line(name):>16}  {one_line(text)}", err=True)
        for problem in problems(item):
            warn(problem)
        decision = typer.prompt("[a]ccept, [e]dit, [r]eject, [s]kip or [q]uit", err=True).strip().lower()[:1]
        if decision in ("a", "r", "s", "q"):
            return decision, item
        if decision == "e":
            query = _edited("Query", item["query"])
            item = item | {"query": query, "options": {k: _edited(k, text) for k, text in item["options"].items()}}


def _edited(name: str, text: str) -> str:
    return str(typer.prompt(f"{one_line(name)} (Enter keeps it)", default=text, show_default=False, err=True))
