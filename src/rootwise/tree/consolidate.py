"""The offline pass: clusters become patterns, and strong patterns become claims."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from rootwise.config import Config
from rootwise.reasoning.protocol import Case, Grounds, Inference, Judgement
from rootwise.records import Area, Level, Link, TreeNode
from rootwise.tree.attach import match
from rootwise.tree.chance import beats_chance
from rootwise.tree.cluster import clusters
from rootwise.tree.confidence import confidence, occasions
from rootwise.tree.graph import Tree, node_id
from rootwise.tree.judges import Judges
from rootwise.tree.rivals import close

_SHOWN_AT_ONCE = 30


def form_patterns(tree: Tree, judges: Judges, now: datetime) -> None:
    if found := clusters(tree, judges.config):
        _adopt(tree, "pattern", judges.reasoner.name_patterns(found, judges.meter), judges, now)
    _retire_unfounded(tree, "pattern", judges.config, now)


def form_claims(tree: Tree, judges: Judges, now: datetime) -> None:
    changed = [pattern for pattern in tree.find("fresh", "pattern") if pattern.active]
    for pattern in changed:
        for claim in tree.parents(pattern.id, "claim"):
            tree.put(claim, fresh=True)
    changed += [pattern for claim in tree.find("fresh", "claim") if claim.active for pattern in tree.supports(claim)]
    unique = list({pattern.id: pattern for pattern in changed}.values())
    for start in range(0, len(unique), _SHOWN_AT_ONCE):
        patterns = _with_company(tree, "pattern", unique[start : start + _SHOWN_AT_ONCE])
        usable = [p for p in patterns if not any(tree.vetoed("claim", leaf) for leaf in p.evidence)]
        # A claim on a thinner pattern would be turned down, and so proposed and paid for again in every round.
        usable = [
            p for p in usable if _carries_a_claim(tree, p.node, judges.config) or tree.parents(p.node.id, "claim")
        ]
        claims = _with_company(
            tree, "claim", [c for p in usable if p.node.fresh for c in tree.parents(p.node.id, "claim")]
        )
        if any(p.node in unique for p in usable):
            _adopt(tree, "claim", judges.reasoner.form_claims(usable, claims, judges.meter), judges, now)
    _retire_unfounded(tree, "claim", judges.config, now)


def _with_company(tree: Tree, level: Level, nodes: Sequence[TreeNode]) -> list[Grounds]:
    """The given nodes, then the surest others of their level, up to a fixed number."""
    surest = sorted(tree.active(level), key=lambda node: -node.confidence)[:_SHOWN_AT_ONCE]
    shown = list({node.id: node for node in (*nodes, *surest)}.values())[:_SHOWN_AT_ONCE]
    return [Grounds(node, tuple(tree.supports(node))) for node in shown]


def well_founded(tree: Tree, node: TreeNode, config: Config) -> bool:
    """A pattern needs several occasions, and more than chance would give."""
    if node.level == "claim":
        return _carries_a_claim(tree, node, config)
    enough = occasions(tree.leaves(node)) >= config.pattern_occasions and beats_chance(tree, node, config)
    return enough and node.confidence >= config.prune_confidence


def _carries_a_claim(tree: Tree, node: TreeNode, config: Config) -> bool:
    """A claim needs more occasions than a pattern, spread over time, and high confidence."""
    leaves = tree.leaves(node)
    times = [source.at for leaf in leaves for source in leaf.sources]
    return (
        occasions(leaves) >= config.claim_occasions
        and (max(times) - min(times)).days >= config.claim_spread_days
        and node.confidence >= config.claim_confidence
    )


def _adopt(tree: Tree, level: Level, inferences: Sequence[Inference], judges: Judges, now: datetime) -> None:
    for inference in inferences:
        same_theme = tree.find(f"{level} theme", inference.themes[0]) if inference.themes else []
        same_words = [node for node in tree.active(level) if node.text == inference.text]
        old = tree.nodes.get(inference.rewrites or "") or next(iter(same_theme + same_words), None)
        node = _draft(tree, level, inference, old, judges.config)
        if level == "pattern" and not old and occasions(tree.leaves(node)) >= judges.config.pattern_occasions:
            node = replace(node, links=_capped(tree, [*node.links, *_conflicts(tree, node, judges)], judges.config))
        node = replace(node, confidence=confidence(tree, node, judges.config, now))
        if old or well_founded(tree, node, judges.config):
            tree.put(node if old and old.text == node.text else judges.encode([node])[0])


def _conflicts(tree: Tree, pattern: TreeNode, judges: Judges) -> list[Link]:
    """The leaves from before a new pattern that the validator finds to point the other way."""
    linked = {link.child for link in pattern.links}
    opposed = [leaf for theme in pattern.themes[1:] for leaf in tree.find("theme", theme) if leaf.id not in linked]
    cases = [Case(leaf, (), (pattern,)) for leaf in opposed[-judges.config.pattern_leaves :]]
    return [
        Link(case.leaf.id, match(0.0, verdict.score, judges.config), verdict.reason)
        for case, judgement in zip(cases, judges.reasoner.validate(cases, judges.meter), strict=True)
        if isinstance(judgement, Judgement) and (verdict := judgement.verdicts.get(pattern.id)) and verdict.score < 0
    ]


def _draft(tree: Tree, level: Level, inference: Inference, old: TreeNode | None, config: Config) -> TreeNode:
    links = {link.child: link for link in inference.links}
    # A link keeps the weight and reason that its validation gave it.
    links |= {link.child: link for link in old.links} if old else {}
    kept = _capped(tree, list(links.values()), config)
    leaves = [leaf for link in kept if link.weight > 0 for leaf in tree.leaves(tree[link.child])]
    first, last = min(leaf.valid_from for leaf in leaves), max(leaf.as_of for leaf in leaves)
    id_ = node_id(level, min(leaves, key=lambda leaf: leaf.position).id, inference.themes[:1] or inference.text)
    return replace(
        old or TreeNode(id_, level, inference.kind, "personal", inference.text, first, last),
        text=inference.text,
        kind=inference.kind,
        area=_main_area(leaves),
        links=kept,
        themes=inference.themes,
        valid_from=min(first, old.valid_from) if old else first,
        as_of=last,
        stale=False,
        fresh=True,
    )


def _capped(tree: Tree, links: Sequence[Link], config: Config) -> tuple[Link, ...]:
    """The latest supports and the latest conflicts, those that still hold first."""
    ordered = sorted(links, key=lambda link: (tree[link.child].active, tree[link.child].as_of))
    sides = ([link for link in ordered if (link.weight > 0) == side] for side in (True, False))
    return tuple(link for side in sides for link in side[-config.pattern_leaves :])


def _main_area(leaves: Sequence[TreeNode]) -> Area:
    area, count = Counter(leaf.area for leaf in leaves).most_common(1)[0]
    return area if count > len(leaves) / 2 else "personal"


def _retire_unfounded(tree: Tree, level: Level, config: Config, now: datetime) -> None:
    """Close changed nodes that were outdated and not reworded, or whose evidence no longer carries them."""
    for node in tree.find("fresh", level):
        if node.active:
            node = tree.put(node, confidence=confidence(tree, node, config, now))
            if node.stale or occasions(tree.leaves(node)) < config.pattern_occasions - 1:
                close(tree, node, max(now, node.as_of), status="superseded")
            elif node.confidence < config.prune_confidence:
                close(tree, node, max(now, node.as_of), status="pruned")
