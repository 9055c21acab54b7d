"""What must hold of any stored tree."""

from collections.abc import Iterator, Mapping

from rootwise.nodes import AnyNode, Claim, Leaf, Pattern, RootMemory
from rootwise.records import Message


def violations(nodes: Mapping[str, AnyNode], messages: Mapping[str, Message]) -> Iterator[str]:
    """A sentence for each thing that is wrong."""
    seen: dict[object, str] = {}
    for node in nodes.values():
        if node.active and (twin := seen.setdefault(_identity(node), node.id)) != node.id:
            yield f"Node {node.id} duplicates {twin}."
        problems = [*_of_any_node(node, nodes)]
        if isinstance(node, Leaf):
            problems[:0] = _of_a_leaf(node, messages)
        elif isinstance(node, RootMemory):
            problems += _of_a_root_memory(node, nodes)
        yield from (f"Node {node.id} {problem}." for problem in problems)


def _identity(node: AnyNode) -> object:
    if isinstance(node, RootMemory):
        return node.area, node.scope
    return node.level, node.text, node.links, node.sources[:1] if isinstance(node, Leaf) else ()


def _of_any_node(node: AnyNode, nodes: Mapping[str, AnyNode]) -> Iterator[str]:
    if not (node.sources if isinstance(node, Leaf) else any(link.weight > 0 for link in node.links)):
        yield "cites nothing"
    for link in node.links:
        if not isinstance(nodes.get(link.child), Pattern if isinstance(node, Claim) else Leaf):
            yield f"links to {link.child}, which is missing or of the wrong level"
    if node.active == (node.valid_to is not None):
        yield f"is {node.status}, which does not fit its valid_to"
    seen = {node.id}
    while node.superseded_by:
        if node.superseded_by in seen or not isinstance(nodes.get(node.superseded_by), Leaf):
            yield "is replaced by a missing node, or in a circle"
            break
        node = nodes[node.superseded_by]
        seen.add(node.id)


def _of_a_leaf(leaf: Leaf, messages: Mapping[str, Message]) -> Iterator[str]:
    for source in leaf.sources + leaf.overrides:
        message = messages.get(source.message_id)
        if message is None or not 0 <= source.start < source.end <= len(message.content):
            yield f"cites a span that message {source.message_id} does not have"
        elif message.role != "user":
            yield f"cites message {source.message_id}, which is not the user's"
        elif message.scope != leaf.scope:
            yield f"cites message {source.message_id}, which is in another scope"
        elif source.at.tzinfo is None:
            yield f"cites message {source.message_id} with a time that has no zone"
    for first in leaf.sources[:1] if leaf.verbatim else ():
        if first.message_id in messages and messages[first.message_id].content[first.start : first.end] != leaf.text:
            yield "differs from its quote"


def _of_a_root_memory(root: RootMemory, nodes: Mapping[str, AnyNode]) -> Iterator[str]:
    cited = {id_ for rule in root.rules for id_ in rule.cites}
    yield from (f"has a rule that cites the missing {id_}" for id_ in sorted(cited - nodes.keys()))
    yield from (f"has no rule for {link.child}" for link in root.links if link.child not in cited)
