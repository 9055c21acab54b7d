"""What `rootwise demo` prints: the tree, a recall beside a plain search, and the path from a claim to its quotes."""

import os
import shutil
import sys
from pathlib import Path

from rich.console import RenderableType
from rich.panel import Panel
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from rootwise.cli.forest import forest
from rootwise.embedding import minilm
from rootwise.memory import Memory
from rootwise.text.dates import day
from rootwise.vectors import best

_BUDGET, _NEAREST = 220, 5


def _program() -> str:
    """`make demo` runs it from an environment that is not on the path."""
    return "rootwise" if shutil.which("rootwise") else os.path.relpath(Path(sys.executable).with_name("rootwise"))


def tour(memory: Memory, user: str, request: str) -> tuple[dict[str, object], list[RenderableType]]:
    """The results, and how to show them."""
    messages, nodes = memory.messages(user_id=user), memory.nodes(user_id=user)
    context = memory.recall(request, user_id=user, budget=_BUDGET, now=messages[-1].at)
    claim = max(
        (node for node in nodes if node.level == "claim"),
        key=lambda node: (node.kind != "identity", node.confidence),
    )
    explanation = memory.explain(claim.id, user_id=user)
    similarities = minilm().embed([message.content for message in messages]) @ minilm().embed([request])[0]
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
        forest(nodes, 3),
        Rule(f"2. She asks: “{request}”"),
        beside,
        Rule("3. Every claim can show why"),
        Text(str(explanation)),
        f"\nNow try your own chats:  {_program()} import EXPORT.zip && {_program()} tree",
    ]
    return {"nodes": nodes, "similar": nearest, "context": context, "explanation": explanation}, shown
