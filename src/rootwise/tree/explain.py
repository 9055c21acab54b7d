"""Nodes as the public sees them, and the paths from one down to its quotes."""

from collections.abc import Callable

from rootwise.config import Config
from rootwise.records import Message, Source, TreeNode
from rootwise.results import Explanation, Node, Quote
from rootwise.tree.confidence import calibrated, log_odds_history
from rootwise.tree.graph import Tree


def public(tree: Tree, node: TreeNode) -> Node:
    copied = Node.__dataclass_fields__.keys() - {"sources", "supports", "conflicts"}
    return Node(
        **{name: getattr(node, name) for name in copied},
        sources=tree.sources(node),
        supports=tuple(child.id for child in tree.supports(node)),
        conflicts=tuple(link.child for link in node.links if link.weight < 0),
    )


def explain(
    tree: Tree, node: TreeNode, quote: Callable[[Source], str], config: Config, reason: str = ""
) -> Explanation:
    def below(child: TreeNode, why: str = "") -> Explanation:
        # Leaves can dispute each other, so one step from leaf to leaf is as far as a path goes.
        if node.level == "leaf":
            return Explanation(public(tree, child), quotes(child))
        return explain(tree, child, quote, config, why)

    def quotes(of: TreeNode) -> tuple[Quote, ...]:
        return tuple(Quote(quote(source), source) for source in sorted(of.sources, key=lambda source: source.at))

    return Explanation(
        node=public(tree, node),
        quotes=quotes(node),
        supports=tuple(below(tree[link.child], link.reason) for link in node.links if link.weight > 0),
        conflicts=tuple(below(tree[link.child], link.reason) for link in node.links if link.weight < 0),
        replaced=tuple(map(below, tree.find("successor", node.id))),
        history=tuple((at, calibrated(node, odds)) for at, odds in log_odds_history(tree, node, config)),
        reason=reason,
    )


def explain_message(message: Message) -> Explanation:
    """A message is its own evidence."""
    source = message.source(0, len(message.content))
    node = Node(
        id=message.id, level="message", kind=message.role, area="", emotion="none", text=message.content,
        confidence=1.0, status="active", sources=(source,), valid_from=message.at, valid_to=None, expected_end=None,
        superseded_by=None, supports=(), conflicts=(), triggers=(),
    )  # fmt: skip
    return Explanation(node, (Quote(message.content, source),))
