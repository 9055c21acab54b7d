"""Commands that change what is remembered."""

import sys
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rootwise.cli import views
from rootwise.cli.app import Shell, command, progress_bars, warn
from rootwise.contract import requests
from rootwise.errors import InputError
from rootwise.results import ImportReport, Receipt
from rootwise.text.dates import to_utc

if TYPE_CHECKING:
    from rootwise.memory import Memory


@command(request=requests.Add)
def add(
    shell: Shell,
    messages: Annotated[str, typer.Argument(metavar="TEXT", help="The message, or - to read standard input.")],
    role: Annotated[str, typer.Option(help="Who said it: user, assistant or other.")] = "user",
    **arguments: Any,
) -> None:
    """Remember one message."""
    content = _standard_input() if messages == "-" else messages
    if not content.strip():
        raise InputError("The message is empty.")
    with shell.open(creating=True) as memory:
        receipt = memory.add({"role": role, "content": content}, **arguments)
    if (at := arguments["at"]) and to_utc(at) > datetime.now(UTC) + timedelta(days=1):
        warn(f"{at} is in the future, so until then this message outranks newer ones.")
    ids = ", ".join(receipt.message_ids)
    shell.show(receipt, f"Already known as {ids}." if receipt.known else f"Stored as {ids}. {views.outcome(receipt)}")


def _standard_input() -> str:
    from rootwise.importers.files import standard_input

    with standard_input().text() as stream:
        return stream.read()


@command("import", request=requests.ImportChats, reads_files=True)
def import_chats(
    shell: Shell,
    paths: Annotated[list[Path] | None, typer.Argument(help="Files, folders or zips.")] = None,
    undo: Annotated[str | None, typer.Option(metavar="ID", help="Erase what the import with this id added.")] = None,
    **arguments: Any,
) -> None:
    """Import chat exports or notes. The format is detected, and importing again adds only what is new."""
    if bool(paths) == bool(undo) or (undo and arguments["dry_run"]):
        raise typer.BadParameter("Give the paths to import, or else only --undo ID.")
    if undo:
        with shell.open() as memory:
            receipt = memory.undo_import(undo, user_id=shell.user)
        shell.show(
            receipt, f"Erased {views.count(len(receipt.message_ids), 'message')} and what was derived from them."
        )
        return
    reports: list[ImportReport] = []
    try:
        with shell.open(creating=True) as memory, progress_bars() as progress:
            for path in paths or ():
                progress("Reading", 0, None)
                reports.append(_import_one(memory, path, paths or [], arguments | {"progress": progress}))
                for warning in views.import_warnings(reports[-1]):
                    warn(warning)
    finally:
        # What was stored before a later path failed is still told.
        if reports:
            done = zip(paths or (), reports, strict=False)
            shell.show(reports, *(views.imported(path.name, report, arguments["dry_run"]) for path, report in done))


def _import_one(memory: "Memory", path: Path, paths: list[Path], arguments: dict[str, Any]) -> ImportReport:
    """`--me` may be meant for another of the paths, while this one is notes that name no one."""

    def has_me(other: Path) -> bool:
        preview: dict[str, Any] = arguments | {"dry_run": True, "progress": None}
        with suppress(InputError):
            found = memory.import_chats(other, **preview).speakers
            return any(speaker.name.casefold().split() == arguments["me"].casefold().split() for speaker in found)
        return False

    try:
        return memory.import_chats(path, **arguments)
    except InputError as error:
        if error.speakers or not arguments["me"] or not any(has_me(other) for other in paths if other != path):
            raise
    unnamed: dict[str, Any] = arguments | {"me": None}
    return memory.import_chats(path, **unnamed)


@command(request=requests.Correct)
def correct(shell: Shell, **arguments: Any) -> None:
    """Override a node with your own word."""
    with shell.open() as memory:
        receipt = memory.correct(**arguments)
    shell.show(receipt, f"Corrected {arguments['id']} with {receipt.created[0]}.")


@command(request=requests.Feedback)
def feedback(shell: Shell, **arguments: Any) -> None:
    """Say whether a node or a message bore on a request."""
    with shell.open(reasoning=False) as memory:
        receipt = memory.feedback(**arguments)
    shell.show(receipt, f"Requests like that will {'recall it' if arguments['helpful'] else 'leave it out'}.")


@command(request=requests.Forget)
def forget(
    shell: Shell,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    **arguments: Any,
) -> None:
    """Erase one target for good, with its echoes and all that was derived from it. In a terminal it asks first."""
    if (
        len(
            [
                name
                for name in ("message_id", "node_id", "session_id", "scope", "until", "everything")
                if arguments[name]
            ]
        )
        != 1
    ):
        raise InputError("Give exactly one of --message, --node, --session, --scope, --until and --everything.")
    with shell.open() as memory:

        def told(receipt: Receipt, *, dry_run: bool) -> list[str]:
            related = [memory.explain(id_, user_id=shell.user).node for id_ in (*receipt.restored, *receipt.mentions)]
            return views.forgotten(receipt, related, dry_run=dry_run)

        if arguments["everything"]:
            shell.require_user(memory)
        # A script that names one target has always gone ahead, and still does.
        if not (yes or arguments["dry_run"]) and (arguments["everything"] or sys.stdin.isatty()):
            preview: dict[str, Any] = arguments | {"dry_run": True}
            warn("\n".join(told(memory.forget(**preview), dry_run=True)), None)
            what = f"everything about {shell.user!r}" if arguments["everything"] else "this"
            typer.confirm(f"Erase {what}? (--yes skips this.)", abort=True, err=True)
        receipt = memory.forget(**arguments)
        shell.show(receipt, *told(receipt, dry_run=arguments["dry_run"]))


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
