"""Distils the tree's decisive leaves into root memories: one unit of rules and evidence for each life area."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec.structs import replace

from rootwise.nodes import Leaf, Link, RootMemory, Rule
from rootwise.reasoning.outline import outline
from rootwise.reasoning.protocol import NodeWithEvidence
from rootwise.records import Area
from rootwise.tree.context import ReasoningContext
from rootwise.tree.graph import Tree, node_id
from rootwise.tree.rivals import close

_LEAST_IMPORTANCE = 0.45
_MOST_EVIDENCE = 40


def admit(tree: Tree, leaves: Iterable[Leaf], now: datetime) -> None:
    """Merge changed leaves into their units at once, with outline rules, so that a boundary need not wait."""
    roots = {(root.area, root.scope): root for root in tree.active(RootMemory)}
    touched: dict[tuple[Area, str | None], list[Leaf]] = {}
    for leaf in leaves:
        if _should_change_answers(tree, leaf) and not leaf.is_over(now):
            touched.setdefault((leaf.area, leaf.scope), []).append(leaf)
        elif tree.parents(leaf.id, RootMemory):
            touched.setdefault((leaf.area, leaf.scope), [])
    for unit, joining in touched.items():
        _merge(tree, roots.get(unit), joining, now)


def distil(tree: Tree, context: ReasoningContext) -> None:
    """Have the reasoner rewrite the rules of each changed unit, one scope at a time."""
    changed = [with_evidence(tree, root) for root in tree.unconsolidated(RootMemory) if root.active]
    for scope in dict.fromkeys(unit.node.scope for unit in changed):
        own = [unit for unit in changed if unit.node.scope == scope]
        for unit, rules in zip(own, context.reasoner.distil(own, context.meter), strict=True):
            tree.put(_with_rules(unit.node, rules, tree.supports(unit.node)))


def with_evidence(tree: Tree, root: RootMemory) -> NodeWithEvidence[RootMemory, Leaf]:
    """A unit with its evidence in date order: the present facts, and the past ones that they replaced."""
    present = tree.supports(root)
    past = [old for leaf in present for old in tree.replaced_by(leaf.id)[-2:] if isinstance(old, Leaf)]
    return NodeWithEvidence(root, tuple(sorted(present + past, key=lambda leaf: leaf.as_of)))


def _should_change_answers(tree: Tree, leaf: Leaf) -> bool:
    """It is important, a basic fact of the life, or a change to a fact that was."""
    changed = any(isinstance(old, Leaf) and _matters(old) for old in tree.replaced_by(leaf.id))
    return leaf.active and (_matters(leaf) or changed) and not tree.vetoed("root_memory", leaf)


def _matters(leaf: Leaf) -> bool:
    # Instructions have their own place in a context.
    return (
        leaf.kind != "instruction"
        and leaf.worth_showing
        and (leaf.attribute != "none" or leaf.importance >= _LEAST_IMPORTANCE)
    )


def _merge(tree: Tree, root: RootMemory | None, joining: Sequence[Leaf], now: datetime) -> None:
    held = tree.supports(root) if root else []
    candidates = {leaf.id: leaf for leaf in (*held, *joining) if not leaf.is_over(now)}
    ranked = sorted(candidates.values(), key=lambda leaf: (leaf.kind == "boundary", leaf.importance, leaf.as_of))
    evidence = sorted(ranked[-_MOST_EVIDENCE:], key=lambda leaf: (leaf.as_of, leaf.position))
    if not evidence:
        assert root is not None
        former = [tree.leaf(link.child) for link in root.links]
        close(tree, root, max(leaf.valid_to or leaf.expected_end or root.as_of for leaf in former), status="superseded")
        return
    first, links = evidence[0], tuple(Link(leaf.id, 1.0) for leaf in evidence)
    if root is None:
        id_ = node_id("root_memory", first.id)
        root = RootMemory(
            id=id_, area=first.area, text="", valid_from=first.valid_from, as_of=first.as_of, scope=first.scope
        )
    if links != root.links or not root.rules:
        kept = [rule for rule in root.rules if rule.kind != "outline" and _still_true(tree, rule, links)]
        tree.put(
            _with_rules(root, kept, evidence),
            links=links,
            valid_from=min(root.valid_from, first.valid_from),
            as_of=evidence[-1].as_of,
            confidence=round(sum(leaf.confidence for leaf in evidence) / len(evidence), 4),
            unconsolidated=True,
        )


def _still_true(tree: Tree, rule: Rule, links: Sequence[Link]) -> bool:
    held = {link.child for link in links}
    if rule.kind == "change":
        return all(id_ in held or tree[id_].superseded_by in held for id_ in rule.cites)
    return held.issuperset(rule.cites)


def _with_rules(root: RootMemory, rules: Sequence[Rule], evidence: Sequence[Leaf]) -> RootMemory:
    """The unit with these rules, and outlines for any evidence that they leave out."""
    cited = {id_ for rule in rules if rule.kind != "change" for id_ in rule.cites}
    complete = (*rules, *outline(leaf for leaf in evidence if leaf.id not in cited))
    text = " ".join([f"{root.area.title()}:", *(rule.text for rule in complete if rule.text)])
    return replace(root, rules=complete, text=text)
