"""Commands that change what is remembered."""

import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any

import typer

from rootwise.cli import views
from rootwise.cli.app import Shell, command, progress_bars, warn
from rootwise.contract import requests
from rootwise.errors import InputError
from rootwise.results import ImportReport
from rootwise.text.dates import to_utc
from rootwise.text.safety import one_line

_PROBLEMS_SHOWN, _IDS_SHOWN = 10, 6


@command(request=requests.Add)
def add(
    shell: Shell,
    messages: Annotated[str, typer.Argument(metavar="TEXT", help="The message, or - to read standard input.")],
    role: Annotated[str, typer.Option(help="Who said it: user, assistant or other.")] = "user",
    **arguments: Any,
) -> None:
    """Remember one message."""
    content = sys.stdin.read() if messages == "-" else messages
    if not content.strip():
        raise InputError("The message is empty.")
    with shell.open(creating=True) as memory:
        receipt = memory.add({"role": role, "content": content}, **arguments)
    if (at := arguments["at"]) and to_utc(at) > datetime.now(UTC) + timedelta(days=1):
        warn(f"{at} is in the future, so until then this message outranks newer ones.")
    ids = ", ".join(receipt.message_ids)
    shell.show(receipt, f"Already known as {ids}." if receipt.known else f"Stored as {ids}. {views.outcome(receipt)}")


@command("import", request=requests.ImportChats, reads_files=True)
def import_chats(
    shell: Shell, paths: Annotated[list[Path], typer.Argument(help="Files, folders or zips.")], **arguments: Any
) -> None:
    """Import chat exports or notes. The format is detected, and importing again adds only what is new."""
    reports: list[ImportReport] = []
    try:
        with shell.open(creating=True) as memory, progress_bars() as progress:
            for path in paths:
                report = memory.import_chats(path, progress=progress, **arguments)
                reports.append(report)
                for problem in report.problems[:_PROBLEMS_SHOWN]:
                    warn(f"Skipped {problem}")
    finally:
        # What was stored before a later path failed is still told.
        if reports:
            done = zip(paths, reports, strict=False)
            shell.show(reports, *(views.imported(path.name, report, arguments["dry_run"]) for path, report in done))


@command(request=requests.Correct)
def correct(shell: Shell, **arguments: Any) -> None:
    """Override a node with your own word."""
    with shell.open() as memory:
        receipt = memory.correct(**arguments)
    shell.show(receipt, f"Corrected {arguments['id']} with {receipt.created[0]}.")


@command(request=requests.Forget)
def forget(
    shell: Shell,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before forgetting everything.")] = False,
    **arguments: Any,
) -> None:
    """Erase one target for good, with all that was derived from it."""
    if len([name for name in ("message_id", "node_id", "session_id", "everything") if arguments[name]]) != 1:
        raise InputError("Give exactly one of --message, --node, --session and --everything.")
    with shell.open() as memory:
        if arguments["everything"]:
            shell.require_user(memory)
            if not yes:
                typer.confirm(f"Erase everything about {shell.user!r}? (--yes skips this.)", abort=True, err=True)
        receipt = memory.forget(**arguments)
    erased = views.count(len(receipt.removed), "message or node", "messages and nodes")
    named = [one_line(id_) for id_ in receipt.removed[:_IDS_SHOWN]]
    if len(receipt.removed) > _IDS_SHOWN:
        named.append("…")
    shell.show(receipt, f"Erased {erased}: {', '.join(named)}." if named else f"Erased {erased}.")


@command(request=requests.Consolidate)
def consolidate(shell: Shell, **arguments: Any) -> None:
    """Finish pending work and run the offline pass."""
    with shell.open() as memory, progress_bars() as progress:
        receipt = memory.consolidate(progress=progress, **arguments)
    shell.show(receipt, views.outcome(receipt))


@command(request=requests.Rebuild)
def rebuild(shell: Shell, **arguments: Any) -> None:
    """Derive the tree again, with --llm or without. Corrections are kept, and forgotten text stays forgotten."""
    with shell.open() as memory, progress_bars() as progress:
        receipt = memory.rebuild(progress=progress, **arguments)
    shell.show(receipt, views.outcome(receipt))
