"""`rootwise demo`: the real engine on a year of one fictional person's chats, in a throwaway store."""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer
from rich.console import RenderableType
from rich.panel import Panel
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from rootwise.cli import views
from rootwise.cli.app import Shell, command, progress_bars
from rootwise.cli.serving import DEFAULT_PORT, Port, run_server
from rootwise.embedding import minilm
from rootwise.memory import Memory
from rootwise.models.hub import download_base_models
from rootwise.text.dates import day
from rootwise.vectors import best

HISTORY = Path(__file__).with_name("demo.jsonl")
USER, REQUEST = "noor", "Which mountain trek should I book for February?"
_BUDGET, _NEAREST = 220, 5


def _program() -> str:
    """`make demo` runs it from an environment that is not on the path."""
    return "rootwise" if shutil.which("rootwise") else os.path.relpath(Path(sys.executable).with_name("rootwise"))


@command()
def demo(
    shell: Shell,
    serve: Annotated[bool, typer.Option("--serve", help="Open it in the inspector.")] = False,
    port: Port = DEFAULT_PORT,
) -> None:
    """See it work on a year of a fictional person's chats. It needs no key, and touches no store of yours."""
    download_base_models()
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder) / "demo.db") as memory:
        with progress_bars() as progress:
            memory.import_chats(HISTORY, user_id=USER, progress=progress)
        if serve:
            run_server(memory, USER, "127.0.0.1", port, browse=True)
            return
        messages, nodes = memory.messages(user_id=USER), memory.nodes(user_id=USER)
        context = memory.recall(REQUEST, user_id=USER, budget=_BUDGET, now=messages[-1].at)
        claim = max(
            (node for node in nodes if node.level == "claim"),
            key=lambda node: (node.kind != "identity", node.confidence),
        )
        explanation = memory.explain(claim.id, user_id=USER)
    similarities = minilm().embed([message.content for message in messages]) @ minilm().embed([REQUEST])[0]
    nearest = [f"- {messages[row].content} ({day(messages[row].at)})" for row in best(similarities, _NEAREST)]
    beside = Table.grid(expand=True, padding=(0, 1))
    beside.add_column(ratio=1)
    beside.add_column(ratio=1)
    beside.add_row(
        Panel(Text("\n".join(nearest)), title="Plain similarity search", border_style="dim"),
        Panel(Text(context.text), title=f"rootwise, {context.tokens} tokens", border_style="green"),
    )
    shown: list[RenderableType] = [
        Rule(f"1. What {len(messages)} messages reveal about Noor (fictional, model-written)"),
        views.forest(nodes, 3),
        Rule(f"2. She asks: “{REQUEST}”"),
        beside,
        Rule("3. Every claim can show why"),
        Text(str(explanation)),
        f"\nNow try your own chats:  {_program()} import EXPORT.zip && {_program()} tree",
    ]
    shell.show({"nodes": nodes, "similar": nearest, "context": context, "explanation": explanation}, *shown)
