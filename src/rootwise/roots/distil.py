"""Keeps each life area's root memory in step with the tree. Only the units that new evidence touches are rewritten."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from rootwise.config import Config
from rootwise.reasoning.outline import outline
from rootwise.reasoning.protocol import Grounds
from rootwise.records import Area, Link, Rule, TreeNode
from rootwise.tree.graph import Tree, node_id
from rootwise.tree.judges import Judges
from rootwise.tree.rivals import close

_BASIC_FACT_IMPORTANCE = 0.35


def admit(tree: Tree, leaves: Iterable[TreeNode], config: Config, now: datetime) -> None:
    """Merge changed leaves into their units at once, with outline rules, so that a boundary need not wait."""
    roots = {root.area: root for root in tree.active("root_memory")}
    touched: dict[Area, list[TreeNode]] = {}
    for leaf in leaves:
        if _decides(tree, leaf, config) and not leaf.is_over(now):
            touched.setdefault(leaf.area, []).append(leaf)
        elif tree.parents(leaf.id, "root_memory"):
            touched.setdefault(leaf.area, [])
    for area, joining in touched.items():
        _merge(tree, roots.get(area), joining, config, now)


def distil(tree: Tree, judges: Judges) -> None:
    """Have the reasoner rewrite the rules of each changed unit."""
    changed = [grounds(tree, root) for root in tree.find("fresh", "root_memory") if root.active]
    if changed:
        for unit, rules in zip(changed, judges.reasoner.distil(changed, judges.meter), strict=True):
            tree.put(_worded(unit.node, rules, tree.supports(unit.node)))


def grounds(tree: Tree, root: TreeNode) -> Grounds:
    """A unit with its evidence in date order: the present facts, and the past ones that they replaced."""
    present = tree.supports(root)
    past = [old for leaf in present for old in tree.find("successor", leaf.id)[-2:] if old.level == "leaf"]
    return Grounds(root, tuple(sorted(present + past, key=lambda leaf: leaf.as_of)))


def _decides(tree: Tree, leaf: TreeNode, config: Config) -> bool:
    """Whether a leaf should change answers: it is weighty, a basic fact of the life, or a change to one that was."""
    changed = any(old.level == "leaf" and _weighty(old, config) for old in tree.find("successor", leaf.id))
    return leaf.active and (_weighty(leaf, config) or changed) and not tree.vetoed("root_memory", leaf)


def _weighty(leaf: TreeNode, config: Config) -> bool:
    return leaf.importance >= (_BASIC_FACT_IMPORTANCE if leaf.attribute != "none" else config.root_importance)


def _merge(tree: Tree, root: TreeNode | None, joining: Sequence[TreeNode], config: Config, now: datetime) -> None:
    candidates = {leaf.id: leaf for leaf in (*(tree.supports(root) if root else ()), *joining) if not leaf.is_over(now)}
    ranked = sorted(candidates.values(), key=lambda leaf: (leaf.importance + (leaf.kind == "boundary"), leaf.as_of))
    evidence = sorted(ranked[-config.root_evidence :], key=lambda leaf: (leaf.as_of, leaf.position))
    if not evidence:
        assert root is not None
        ended = max(tree[link.child].valid_to or tree[link.child].expected_end or root.as_of for link in root.links)
        close(tree, root, ended, status="superseded")
        return
    first, links = evidence[0], tuple(Link(leaf.id, 1.0) for leaf in evidence)
    if root is None:
        id_ = node_id("root_memory", first.id)
        root = TreeNode(id_, "root_memory", "decision_logic", first.area, "", first.valid_from, first.as_of)
    if links != root.links or not root.rules:
        kept = [rule for rule in root.rules if rule.kind != "outline" and _still_true(tree, rule, links)]
        tree.put(
            _worded(root, kept, evidence),
            links=links,
            valid_from=min(root.valid_from, first.valid_from),
            as_of=evidence[-1].as_of,
            confidence=round(sum(leaf.confidence for leaf in evidence) / len(evidence), 4),
            fresh=True,
        )


def _still_true(tree: Tree, rule: Rule, links: Sequence[Link]) -> bool:
    held = {link.child for link in links}
    if rule.kind == "change":
        return all(id_ in held or tree[id_].superseded_by in held for id_ in rule.cites)
    return held.issuperset(rule.cites)


def _worded(root: TreeNode, rules: Sequence[Rule], evidence: Sequence[TreeNode]) -> TreeNode:
    """The unit with these rules, and outlines for any evidence that they leave out."""
    cited = {id_ for rule in rules if rule.kind != "change" for id_ in rule.cites}
    complete = (*rules, *outline(leaf for leaf in evidence if leaf.id not in cited))
    text = " ".join([f"{root.area.title()}:", *(rule.text for rule in complete if rule.text)])
    return replace(root, rules=complete, text=text)
