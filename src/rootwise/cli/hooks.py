"""`rootwise hook`: memory for a coding agent, and the settings that install it."""

import json
import shlex
import sys
from typing import Annotated, Literal

import typer

from rootwise.cli.app import Shell, command, warn
from rootwise.integrations.hook import DEADLINES, run

_SETTINGS_FILES = {"claude-code": "~/.claude/settings.json", "codex": "~/.codex/hooks.json"}


@command()
def hook(
    shell: Shell,
    setup: Annotated[Literal["claude-code", "codex"] | None, typer.Option(help="Print that host's settings.")] = None,
    url: Annotated[str | None, typer.Option(help="A server to use in place of the store.")] = None,
) -> None:
    """Answer a hook of Claude Code or Codex, whose event is on standard input."""
    db = shell.sqlite_file() or str(shell.db)
    if setup is None and not sys.stdin.isatty():
        run(db, shell.user, url)
        return
    host = setup or "claude-code"
    place = ["--url", url] if url else ["--db", db]
    line = shlex.join([sys.executable, "-P", "-m", "rootwise", "hook", *place, "--user", shell.user])
    hooks = {
        event: [{"hooks": [{"type": "command", "command": line, "timeout": seconds + 5}]}]
        for event, seconds in DEADLINES.items()
    }
    warn(f"Merge this into {_SETTINGS_FILES[host]}. Run `rootwise download` once first.", None)
    print(json.dumps({"hooks": hooks}, indent=2))
