"""Commands that change what is remembered."""

import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Literal

import typer

from rootwise.cli import views
from rootwise.cli.app import Shell, command, progress_bars, warn
from rootwise.errors import InputError
from rootwise.results import ImportReport
from rootwise.text.dates import to_utc
from rootwise.text.safety import one_line

_PROBLEMS_SHOWN, _IDS_SHOWN = 10, 6


@command()
def add(
    shell: Shell,
    text: Annotated[str, typer.Argument(help="The message, or - to read standard input.")],
    role: Annotated[str, typer.Option(help="Who said it: user, assistant or other.")] = "user",
    session: Annotated[str | None, typer.Option(help="The conversation that it belongs to.")] = None,
    at: Annotated[str | None, typer.Option(help="When it was said, as ISO 8601. Default: now.")] = None,
) -> None:
    """Remember one message."""
    content = sys.stdin.read() if text == "-" else text
    if not content.strip():
        raise InputError("The message is empty.")
    with shell.open(creating=True) as memory:
        receipt = memory.add({"role": role, "content": content}, user_id=shell.user, session_id=session, at=at)
    if at and to_utc(at) > datetime.now(UTC) + timedelta(days=1):
        warn(f"{at} is in the future, so until then this message outranks newer ones.")
    said = "Already known as {}." if receipt.known else "Stored as {}. " + views.outcome(receipt)
    shell.show(receipt, said.format(", ".join(receipt.message_ids)))


@command("import", reads_files=True)
def import_chats(
    shell: Shell,
    paths: Annotated[list[Path], typer.Argument(help="Files, folders or zips.")],
    me: Annotated[str | None, typer.Option(help="Your name in a chat between people.")] = None,
    date_order: Annotated[Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="How to read 01/02/24.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count, and estimate model calls. Store nothing.")] = False,
) -> None:
    """Import chat exports or notes. The format is detected, and importing again adds only what is new."""
    reports: list[ImportReport] = []
    try:
        with shell.open(creating=True) as memory, progress_bars() as progress:
            for path in paths:
                report = memory.import_chats(
                    path, user_id=shell.user, me=me, date_order=date_order, dry_run=dry_run, progress=progress
                )
                reports.append(report)
                for problem in report.problems[:_PROBLEMS_SHOWN]:
                    warn(f"Skipped {problem}")
    finally:
        # What was stored before a later path failed is still told.
        if reports:
            shell.show(reports, *(views.imported(p.name, r, dry_run) for p, r in zip(paths, reports, strict=False)))


@command()
def correct(shell: Shell, id: str, text: str) -> None:
    """Override a node with your own word."""
    with shell.open() as memory:
        receipt = memory.correct(id, text, user_id=shell.user)
    shell.show(receipt, f"Corrected {id} with {receipt.created[0]}.")


@command()
def forget(
    shell: Shell,
    message: Annotated[str | None, typer.Option(help="The id of a message.")] = None,
    node: Annotated[str | None, typer.Option(help="The id of a node.")] = None,
    session: Annotated[str | None, typer.Option(help="The id of a session.")] = None,
    everything: Annotated[bool, typer.Option("--everything", help="All about this user.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before forgetting everything.")] = False,
) -> None:
    """Erase one target for good, with all that was derived from it."""
    if sum(target is not None for target in (message, node, session)) + everything != 1:
        raise InputError("Give exactly one of --message, --node, --session and --everything.")
    with shell.open() as memory:
        if everything:
            shell.require_user(memory)
            if not yes:
                typer.confirm(f"Erase everything about {shell.user!r}? (--yes skips this.)", abort=True, err=True)
        receipt = memory.forget(
            user_id=shell.user, message_id=message, node_id=node, session_id=session, everything=everything
        )
    erased = views.count(len(receipt.removed), "message or node", "messages and nodes")
    named = ", ".join(map(one_line, receipt.removed[:_IDS_SHOWN])) + ", …" * (len(receipt.removed) > _IDS_SHOWN)
    shell.show(receipt, f"Erased {erased}{': ' * bool(named)}{named}.")


@command()
def consolidate(
    shell: Shell, now: Annotated[str | None, typer.Option(help="Default: the time of the latest message.")] = None
) -> None:
    """Finish pending work and run the offline pass."""
    with shell.open() as memory, progress_bars() as progress:
        receipt = memory.consolidate(user_id=shell.user, now=now, progress=progress)
    shell.show(receipt, views.outcome(receipt))


@command()
def rebuild(shell: Shell) -> None:
    """Derive the tree again, with --llm or without. Corrections stay, and so does what was forgotten."""
    with shell.open() as memory, progress_bars() as progress:
        receipt = memory.rebuild(user_id=shell.user, progress=progress)
    shell.show(receipt, views.outcome(receipt))
