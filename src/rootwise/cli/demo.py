"""`rootwise demo`: the real engine on a year of one fictional person's chats, in a throwaway store."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from rootwise.cli.app import Shell, command, progress_bars
from rootwise.cli.serving import DEFAULT_PORT, Port, run_server
from rootwise.models.hub import download_base_models
from rootwise.server.options import Options

HISTORY = Path(__file__).with_name("demo.jsonl")
USER, REQUEST = "noor", "Which mountain trek should I book for February?"


@command()
def demo(
    shell: Shell,
    serve: Annotated[bool, typer.Option("--serve", help="Open it in the inspector.")] = False,
    port: Port = DEFAULT_PORT,
) -> None:
    """See it work on a year of a fictional person's chats. It needs no key, and touches no store of yours."""
    from rootwise.cli.demo_tour import tour
    from rootwise.memory import Memory

    download_base_models()
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder) / "demo.db") as memory:
        with progress_bars() as progress:
            memory.import_chats(HISTORY, user_id=USER, progress=progress)
        if serve:
            run_server(memory, Options(USER), "127.0.0.1", port, browse=True)
            return
        results, shown = tour(memory, USER, REQUEST)
    shell.show(results, *shown)
