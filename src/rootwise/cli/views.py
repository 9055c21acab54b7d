"""Results as Rich renderables. Stored text is only ever placed as plain `Text`."""

from collections.abc import Sequence

from rich.console import Group
from rich.text import Text
from rich.tree import Tree

from rootwise.results import ImportReport, Node, Receipt, Usage
from rootwise.text.dates import day
from rootwise.text.safety import one_line

_STYLES = {"root_memory": "bold yellow", "claim": "bold magenta", "pattern": "cyan", "leaf": ""}


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def cost(usage: Usage) -> str:
    tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
    return f" {count(usage.calls, 'model call')}, {tokens}." if usage.calls else ""


def outcome(receipt: Receipt) -> str:
    parts = [f"Made {count(len(receipt.created), 'node')}"]
    parts += [f"superseded {len(receipt.superseded)}"] * bool(receipt.superseded)
    parts += [f"{count(receipt.pending, 'message')} pending"] * bool(receipt.pending)
    return f"{', '.join(parts)}.{cost(receipt.usage)}"


def imported(name: str, report: ImportReport, dry_run: bool) -> str:
    counts = f"{count(report.added, 'message')}, {report.known:,} already known, {report.skipped:,} skipped."
    usage = " About" * (dry_run and report.usage.calls > 0) + cost(report.usage)
    return f"{name} ({', '.join(report.formats)}): {'would add' if dry_run else 'added'} {counts}{usage}"


def _label(node: Node) -> Text:
    text = node.area.title() if node.level == "root_memory" else one_line(node.text)
    note = day(node.sources[0].at) if node.level == "leaf" else f"{node.confidence:.0%}"
    notes = [note] * (node.level != "root_memory") + [node.status] * (node.status != "active") + [node.id]
    return Text.assemble(
        (text, _STYLES[node.level] if node.status == "active" else "dim"), (f"  {' · '.join(notes)}", "dim")
    )


def forest(nodes: Sequence[Node], most: int | None) -> Group:
    """Root memories, claims with their paths, other patterns, and other leaves. `most` caps each list of leaves."""
    by_id = {node.id: node for node in nodes}
    supporting = {id_ for node in nodes for id_ in node.supports}

    def grow(branch: Tree, children: Sequence[Node]) -> Tree:
        hidden = max(0, len(children) - most) if most and children and children[0].level == "leaf" else 0
        if hidden:
            branch.add(Text(f"… {hidden} earlier", "dim"))
        for child in children[hidden:]:
            grow(branch.add(_label(child)), [by_id[id_] for id_ in child.supports if id_ in by_id])
        return branch

    sections = []
    titles = {"root_memory": "Root memories", "claim": "Claims", "pattern": "Other patterns", "leaf": "Other leaves"}
    for level, title in titles.items():
        if tops := [node for node in nodes if node.level == level and node.id not in supporting]:
            tops.sort(key=lambda node: node.sources[0].at.timestamp() if node.level == "leaf" else -node.confidence)
            sections.append(grow(Tree(Text(title, "bold underline"), guide_style="dim"), tops))
    return Group(*sections)
