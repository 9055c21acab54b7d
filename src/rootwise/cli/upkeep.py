"""Commands that look after the store."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

import rootwise
from rootwise.cli import views
from rootwise.cli.app import Shell, command, progress_bars
from rootwise.errors import InputError
from rootwise.models.hub import download_base_models
from rootwise.text.safety import one_line

_REBUILD = ". This release has better ones: `rootwise rebuild` would improve the tree."
_EXPORT = re.compile(r'\{"type": ?"rootwise"')


@command()
def export(shell: Shell, file: Annotated[Path | None, typer.Argument(help="Default: standard output.")] = None) -> None:
    """Write everything about a user as JSON Lines. It overwrites only an earlier export."""
    from rootwise.importers.files import on_disk

    if file and file.is_file() and (start := on_disk(file, str(file)).start) and not _EXPORT.match(start):
        raise InputError(f"{file} exists and is not a rootwise export. Give another name.")
    with shell.open(reasoning=False) as memory:
        shell.require_user(memory)
        lines = memory.export(user_id=shell.user)
    data = "".join(lines).encode()
    if file is None:
        sys.stdout.buffer.write(data)
    else:
        file.touch(0o600)
        file.write_bytes(data)
        shell.show({"file": file, "lines": len(lines)}, f"Wrote {views.count(len(lines), 'line')} to {file}.")


@command(reads_files=True)
def restore(shell: Shell, file: Annotated[Path, typer.Argument(help="An export, or - for standard input.")]) -> None:
    """Load an export into a user who has no memory yet."""
    from rootwise.importers.files import on_disk, standard_input

    lines = (line for _, line in (standard_input() if str(file) == "-" else on_disk(file, str(file))).lines())
    with shell.open(creating=True) as memory:
        receipt = memory.restore(lines, user_id=shell.user)
    counts = views.count(len(receipt.message_ids), "message"), views.count(len(receipt.created), "node")
    shell.show(receipt, f"Restored {' and '.join(counts)} as {shell.user!r}.")


@command()
def users(shell: Shell) -> None:
    """List the users in the store."""
    with shell.open(reasoning=False) as memory:
        found = memory.users()
    shell.show(found, *map(one_line, found))


@command()
def status(shell: Shell) -> None:
    """Count a user's messages, nodes and pending work."""
    with shell.open(reasoning=False) as memory:
        found = memory.status(user_id=shell.user)
    rows = {
        "user": one_line(found.user_id),
        "messages": f"{found.messages:,}, of which {found.pending:,} pending and {found.failed:,} failed",
        "nodes": ", ".join(f"{number:,} {level.replace('_', ' ')}" for level, number in found.nodes.items()),
        "dropped": f"{found.dropped:,} unfounded parts of model replies",
        "encoder": found.encoder,
        "models": f"bundle {found.bundle}" + (_REBUILD if found.rebuild_advised else ""),
    }
    shell.show(found, *(f"{name:<9}{value}" for name, value in rows.items()))


@command()
def reindex(shell: Shell) -> None:
    """Move the whole store to the encoder that --embedder names, or to the built-in one."""
    with progress_bars() as progress:
        rootwise.Memory.reindex(shell.db, embedder=shell.chosen_embedder(), progress=progress)
    shell.show({"reindexed": True}, "Reindexed.")


@command()
def download(shell: Shell) -> None:
    """Fetch the base models now, so that later commands need no network."""
    shell.show({"files": download_base_models()}, "The models are ready. No network is needed from now on.")


@command()
def check(shell: Shell) -> None:
    """Verify the whole store's invariants, and say what is wrong."""
    with progress_bars() as progress:
        problems = rootwise.Memory.check(shell.db, progress=progress)
    shell.show({"problems": problems}, *map(one_line, problems or ["The store is sound."]))
    if problems:
        raise typer.Exit(1)


@command(reads_files=True)
def copy(
    shell: Shell, to: Annotated[str, typer.Argument(help="An empty store: a postgresql:// URL or a file.")]
) -> None:
    """Copy the whole store that --db names, as from SQLite to PostgreSQL."""
    with progress_bars() as progress:
        copied = rootwise.Memory.copy(shell.db, to, progress=progress)
    shell.show({"users": copied}, f"Copied {views.count(copied, 'user')}.")


@command(reads_files=True)
def backup(shell: Shell, to: Annotated[Path, typer.Argument(help="A file that does not exist yet.")]) -> None:
    """Write a consistent copy of a SQLite store, which may be in use."""
    rootwise.Memory.backup(shell.db, to)
    shell.show({"file": to}, f"Wrote {to}.")
