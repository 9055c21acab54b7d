"""The offline pass: clusters become patterns, and strong patterns become claims."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TypeVar

from msgspec.structs import replace

from rootwise.nodes import Claim, Leaf, Link, Pattern
from rootwise.reasoning.protocol import (
    CLAIM_OCCASIONS,
    PATTERN_OCCASIONS,
    Case,
    Judgement,
    NodeWithEvidence,
    Proposal,
)
from rootwise.records import Area
from rootwise.tree.attach import match
from rootwise.tree.chance import PATTERN_LEAVES, beats_chance, explained_by_another
from rootwise.tree.cluster import clusters
from rootwise.tree.confidence import confidence, occasions, reweigh
from rootwise.tree.context import ReasoningContext
from rootwise.tree.graph import Tree, node_id
from rootwise.tree.prune import LEAST_CONFIDENCE
from rootwise.tree.rivals import close

_Inferred = TypeVar("_Inferred", bound=Pattern | Claim)
_Item = TypeVar("_Item")
_CLAIM_CONFIDENCE, _CLAIM_SPREAD_DAYS = 0.8, 21
_SHOWN_AT_ONCE = 30


def form_patterns(tree: Tree, context: ReasoningContext, now: datetime) -> None:
    # A model reads several clusters at once, and must not word one scope's pattern from another's leaves.
    found = _by_scope((cluster, cluster.leaves[0].scope) for cluster in clusters(tree) if cluster.leaves)
    for proposal in [p for own in found for p in context.reasoner.name_patterns(own, context.meter)]:
        pattern = _draft(tree, Pattern, proposal)
        is_new = pattern.id not in tree.nodes or not tree[pattern.id].active
        if is_new and occasions(tree.leaves(pattern)) >= PATTERN_OCCASIONS:
            pattern = replace(pattern, links=_capped(tree, [*pattern.links, *_conflicts(tree, pattern, context)]))
        _adopt(tree, pattern, context, now)
    _retire_unfounded(tree, Pattern, now)
    grown = [leaf for pattern in tree.unconsolidated(Pattern) if pattern.active for leaf in tree.supports(pattern)]
    for pattern in {other.id: other for leaf in grown for other in tree.parents(leaf.id, Pattern)}.values():
        if explained_by_another(tree, pattern):
            close(tree, pattern, max(now, pattern.as_of), status="pruned")


def form_claims(tree: Tree, context: ReasoningContext, now: datetime) -> None:
    patterns = [pattern for pattern in tree.unconsolidated(Pattern) if pattern.active]
    for pattern in patterns:
        for claim in tree.parents(pattern.id, Claim):
            tree.put(claim, unconsolidated=True)
    patterns += [pattern for claim in tree.unconsolidated(Claim) if claim.active for pattern in tree.supports(claim)]
    for own in _by_scope((pattern, pattern.scope) for pattern in {p.id: p for p in patterns}.values()):
        for start in range(0, len(own), _SHOWN_AT_ONCE):
            _propose_claims(tree, own[start : start + _SHOWN_AT_ONCE], context, now)
    _retire_unfounded(tree, Claim, now)


def _by_scope(items: Iterable[tuple[_Item, str | None]]) -> list[list[_Item]]:
    groups: dict[str | None, list[_Item]] = {}
    for item, scope in items:
        groups.setdefault(scope, []).append(item)
    return list(groups.values())


def _propose_claims(tree: Tree, changed: Sequence[Pattern], context: ReasoningContext, now: datetime) -> None:
    scope = changed[0].scope
    shown = _with_surest_others(tree, Pattern, changed, scope)
    usable = [NodeWithEvidence(p, tuple(tree.supports(p))) for p in shown if _may_support_a_claim(tree, p)]
    if any(pattern.node in changed for pattern in usable):
        above = [claim for p in usable if p.node.unconsolidated for claim in tree.parents(p.node.id, Claim)]
        known = [NodeWithEvidence(c, tuple(tree.supports(c))) for c in _with_surest_others(tree, Claim, above, scope)]
        for proposal in context.reasoner.form_claims(usable, known, context.meter):
            _adopt(tree, _draft(tree, Claim, proposal), context, now)


def well_founded(tree: Tree, node: Pattern | Claim) -> bool:
    """A pattern needs several occasions, and more than chance would give."""
    if isinstance(node, Claim):
        return _carries_a_claim(tree, node)
    enough = occasions(tree.leaves(node)) >= PATTERN_OCCASIONS and beats_chance(tree, node)
    return enough and node.confidence >= LEAST_CONFIDENCE and not explained_by_another(tree, node)


def _carries_a_claim(tree: Tree, node: Pattern | Claim) -> bool:
    """A claim needs more occasions than a pattern, spread over time, and high confidence."""
    leaves = tree.leaves(node)
    times = [source.at for leaf in leaves for source in leaf.sources]
    return (
        occasions(leaves) >= CLAIM_OCCASIONS
        and (max(times) - min(times)).days >= _CLAIM_SPREAD_DAYS
        and node.confidence >= _CLAIM_CONFIDENCE
    )


def _may_support_a_claim(tree: Tree, pattern: Pattern) -> bool:
    if any(tree.vetoed("claim", leaf) for leaf in tree.supports(pattern)):
        return False
    # A claim on a thinner pattern would be turned down, and so proposed and paid for again in every round.
    return _carries_a_claim(tree, pattern) or bool(tree.parents(pattern.id, Claim))


def _with_surest_others(
    tree: Tree, kind: type[_Inferred], nodes: Sequence[_Inferred], scope: str | None
) -> list[_Inferred]:
    surest = sorted((node for node in tree.active(kind) if node.scope == scope), key=lambda node: -node.confidence)[
        :_SHOWN_AT_ONCE
    ]
    return list({node.id: node for node in (*nodes, *surest)}.values())[:_SHOWN_AT_ONCE]


def _adopt(tree: Tree, node: _Inferred, context: ReasoningContext, now: datetime) -> None:
    """Keep a rewording of an active node, or a new node that is well founded."""
    node = replace(node, confidence=confidence(tree, node, now))
    old = tree.nodes.get(node.id)
    if old and old.active and old.text == node.text:
        tree.put(node)
    elif (old and old.active) or well_founded(tree, node):
        tree.put(context.encoder.nodes([node])[0])


def _conflicts(tree: Tree, pattern: Pattern, context: ReasoningContext) -> list[Link]:
    """The leaves from before a new pattern that the validator finds to point the other way."""
    linked = {link.child for link in pattern.links}
    opposed = [leaf for theme in pattern.themes[1:] for leaf in tree.with_theme(Leaf, theme, pattern.scope)]
    opposed = [leaf for leaf in opposed if leaf.id not in linked]
    cases = [Case(leaf, (), (pattern,)) for leaf in opposed[-PATTERN_LEAVES:]]
    return [
        Link(case.leaf.id, match(0.0, verdict.score), verdict.reason)
        for case, judgement in zip(cases, context.reasoner.validate(cases, context.meter), strict=True)
        if isinstance(judgement, Judgement) and (verdict := judgement.verdicts.get(pattern.id)) and verdict.score < 0
    ]


def _reworded(tree: Tree, kind: type[_Inferred], proposal: Proposal) -> _Inferred | None:
    """The node that a proposal words anew: the one that it names, or else one with its theme or its very words."""
    if isinstance(named := tree.nodes.get(proposal.rewrites or ""), kind):
        return named
    scope = tree[proposal.links[0].child].scope
    same_theme = tree.with_theme(kind, proposal.themes[0], scope) if proposal.themes else []
    same_words = [node for node in tree.active(kind) if node.text == proposal.text and node.scope == scope]
    return next(iter(same_theme + same_words), None)


def _draft(tree: Tree, kind: type[_Inferred], proposal: Proposal) -> _Inferred:
    old = _reworded(tree, kind, proposal)
    # A link keeps the weight and reason that its validation gave it.
    links = {link.child: link for link in (*proposal.links, *(old.links if old else ()))}
    kept = _capped(tree, list(links.values()))
    leaves = [leaf for link in kept if link.weight > 0 for leaf in tree.leaves(tree[link.child])]
    first, last = min(leaf.valid_from for leaf in leaves), max(leaf.as_of for leaf in leaves)
    oldest = min(leaves, key=lambda leaf: leaf.position)
    return kind(
        id=old.id if old else node_id(kind.level, oldest.id, proposal.themes[:1] or proposal.text),
        text=proposal.text,
        kind=proposal.kind,
        area=_main_area(leaves),
        links=kept,
        themes=proposal.themes,
        valid_from=min(first, old.valid_from) if old else first,
        as_of=last,
        vector=old.vector if old else b"",
        scope=oldest.scope,
    )


def _capped(tree: Tree, links: Sequence[Link]) -> tuple[Link, ...]:
    """The latest supports and the latest conflicts, preferring those that still hold."""
    ordered = sorted(links, key=lambda link: (tree[link.child].active, tree[link.child].as_of))
    supports = [link for link in ordered if link.weight > 0]
    conflicts = [link for link in ordered if link.weight <= 0]
    return (*supports[-PATTERN_LEAVES:], *conflicts[-PATTERN_LEAVES:])


def _main_area(leaves: Sequence[Leaf]) -> Area:
    area, count = Counter(leaf.area for leaf in leaves).most_common(1)[0]
    return area if count > len(leaves) / 2 else "personal"


def _retire_unfounded(tree: Tree, kind: type[_Inferred], now: datetime) -> None:
    """Close changed nodes that were outdated and not reworded, or whose evidence no longer carries them."""
    for node in tree.unconsolidated(kind):
        if node.active:
            node = reweigh(tree, node, now)
            if node.needs_rewording or occasions(tree.leaves(node)) < PATTERN_OCCASIONS - 1:
                close(tree, node, max(now, node.as_of), status="superseded")
            elif node.confidence < LEAST_CONFIDENCE:
                close(tree, node, max(now, node.as_of), status="pruned")
