"""`rootwise demo`: the real engine on a year of one fictional person's chats, in a throwaway store."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from rootwise.cli.app import Shell, command, progress_bars
from rootwise.cli.serving import DEFAULT_PORT, Port, run_server
from rootwise.models.hub import download_base_models
from rootwise.server.options import Demo, Options

HISTORY = Path(__file__).with_name("demo.jsonl")
USER, REQUEST = "noor", "Which mountain trek should I book for February?"
DEMO = Demo(
    name="Noor",
    now="2025-12-31",
    requests=(REQUEST, "Find me a recipe for hummus", "Where do I live?", "What should I get Samira for her birthday?"),
)
# A last conversation, so that the inspector has a standing instruction and plans to show.
_LAST_CHAT = [
    {"role": "user", "content": "From now on, always give me distances in kilometres."},
    {"role": "assistant", "content": "Kilometres it is."},
    {"role": "user", "content": "I have a stall at the pottery fair on 17 January. What should a bowl cost?"},
    {"role": "assistant", "content": "Twelve to eighteen pounds is usual at a local fair."},
]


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
            memory.add(_LAST_CHAT, user_id=USER, session_id="last chat", at="2025-12-30T18:00")
            run_server(memory, Options(USER, demo=DEMO), "127.0.0.1", port, browse=True)
            return
        results, shown = tour(memory, USER, REQUEST)
    shell.show(results, *shown)
