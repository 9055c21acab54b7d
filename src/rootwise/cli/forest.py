"""A user's nodes as a Rich tree. Stored text is only ever placed as plain `Text`."""

from collections.abc import Sequence

from rich.console import Group
from rich.text import Text
from rich.tree import Tree

from rootwise.results import Node
from rootwise.text.dates import day
from rootwise.text.safety import one_line

_STYLES = {"root_memory": "bold yellow", "claim": "bold magenta", "pattern": "cyan", "leaf": ""}


def _label(node: Node) -> Text:
    text = node.area.title() if node.level == "root_memory" else one_line(node.text)
    notes = []
    if node.level != "root_memory":
        notes.append(day(node.sources[0].at) if node.level == "leaf" else f"{node.confidence:.0%}")
    if node.status != "active":
        notes.append(node.status)
    notes.append(node.id)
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
