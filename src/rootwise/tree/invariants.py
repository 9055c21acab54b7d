"""What must hold of any stored tree."""

from collections.abc import Iterator, Mapping

from rootwise.records import Message, TreeNode

_CHILD_LEVEL = {"leaf": "leaf", "pattern": "leaf", "claim": "pattern", "root_memory": "leaf"}


def violations(nodes: Mapping[str, TreeNode], messages: Mapping[str, Message]) -> Iterator[str]:
    """A sentence for each thing that is wrong."""
    seen: dict[object, str] = {}
    for node in nodes.values():
        same = (node.area,) if node.level == "root_memory" else (node.level, node.text, node.sources[:1], node.links)
        if node.active and (twin := seen.setdefault(same, node.id)) != node.id:
            yield f"Node {node.id} duplicates {twin}."
        yield from (f"Node {node.id} {problem}." for problem in _problems(node, nodes, messages))


def _problems(node: TreeNode, nodes: Mapping[str, TreeNode], messages: Mapping[str, Message]) -> Iterator[str]:
    if not (node.sources if node.level == "leaf" else any(link.weight > 0 for link in node.links)):
        yield "cites nothing"
    for source in node.sources + node.overrides:
        message = messages.get(source.message_id)
        if message is None or not 0 <= source.start < source.end <= len(message.content):
            yield f"cites a span that message {source.message_id} does not have"
        elif message.role != "user":
            yield f"cites message {source.message_id}, which is not the user's"
    if node.verbatim and node.sources and (quoted := messages.get(node.sources[0].message_id)):
        first = node.sources[0]
        yield from ["differs from its quote"] * (quoted.content[first.start : first.end] != node.text)
    for link in node.links:
        if link.child not in nodes or nodes[link.child].level != _CHILD_LEVEL.get(node.level):
            yield f"links to {link.child}, which is missing or of the wrong level"
    cited = {id_ for rule in node.rules for id_ in rule.cites}
    yield from (f"has a rule that cites the missing {id_}" for id_ in sorted(cited - nodes.keys()))
    if node.level == "root_memory":
        yield from (f"has no rule for {link.child}" for link in node.links if link.child not in cited)
    if node.active == (node.valid_to is not None):
        yield f"is {node.status}, which does not fit its valid_to"
    seen, current = {node.id}, node
    while current.superseded_by:
        if current.superseded_by in seen or current.superseded_by not in nodes:
            yield "is replaced by a missing node, or in a circle"
            break
        current = nodes[current.superseded_by]
        seen.add(current.id)
