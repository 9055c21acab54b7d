"""Nodes as the public sees them, and the paths from one down to its quotes."""

from collections.abc import Callable

from rootwise.nodes import AnyNode, Leaf
from rootwise.records import Message, Source
from rootwise.results import Explanation, Node, Quote
from rootwise.tree.confidence import calibrated, log_odds_history
from rootwise.tree.graph import Tree


def public(tree: Tree, node: AnyNode) -> Node:
    leaf = node if isinstance(node, Leaf) else None
    return Node(
        id=node.id,
        level=node.level,
        kind=node.kind,
        area=node.area,
        emotion=leaf.emotion if leaf else "none",
        text=node.text,
        confidence=node.confidence,
        status=node.status,
        valid_from=node.valid_from,
        valid_to=node.valid_to,
        expected_end=leaf.expected_end if leaf else None,
        superseded_by=node.superseded_by,
        triggers=leaf.triggers if leaf else (),
        sources=tree.sources(node),
        supports=tuple(child.id for child in tree.supports(node)),
        conflicts=tuple(link.child for link in node.links if link.weight < 0),
        scope=node.scope,
    )


def explain(tree: Tree, node: AnyNode, quote: Callable[[Source], str], reason: str = "") -> Explanation:
    def below(child: AnyNode, why: str = "") -> Explanation:
        # Leaves can dispute each other, so one step from leaf to leaf is as far as a path goes.
        if isinstance(node, Leaf):
            return Explanation(public(tree, child), quotes(child))
        return explain(tree, child, quote, why)

    def quotes(of: AnyNode) -> tuple[Quote, ...]:
        sources = of.sources if isinstance(of, Leaf) else ()
        return tuple(Quote(quote(source), source) for source in sorted(sources, key=lambda source: source.at))

    return Explanation(
        node=public(tree, node),
        quotes=quotes(node),
        supports=tuple(below(tree[link.child], link.reason) for link in node.links if link.weight > 0),
        conflicts=tuple(below(tree[link.child], link.reason) for link in node.links if link.weight < 0),
        replaced=tuple(map(below, tree.replaced_by(node.id))),
        history=tuple((at, calibrated(node, odds)) for at, odds in log_odds_history(tree, node)),
        reason=reason,
    )


def explain_message(message: Message) -> Explanation:
    """A message is its own evidence."""
    source = message.source(0, len(message.content))
    node = Node(
        id=message.id, level="message", kind=message.role, area="", emotion="none", text=message.content,
        confidence=1.0, status="active", sources=(source,), valid_from=message.at, valid_to=None, expected_end=None,
        superseded_by=None, supports=(), conflicts=(), triggers=(), scope=message.scope,
    )  # fmt: skip
    return Explanation(node, (Quote(message.content, source),))
