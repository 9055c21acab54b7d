"""Confidence: log-odds that evidence raises or lowers, and that time draws back to a base."""

import math
from collections.abc import Iterable, Iterator
from datetime import date, datetime

from rootwise.nodes import AnyNode, Leaf
from rootwise.records import SECOND_HAND, Source
from rootwise.tree.graph import NodeType, Tree

_BASE_LOG_ODDS = 0.0
# The log-odds that one occasion of full support adds.
_OCCASION_LOG_ODDS = 0.8
# A direct statement counts for more than one instance of a pattern, and a boundary counts at once.
_STATEMENT_WEIGHT, _BOUNDARY_WEIGHT, _SECOND_HAND_SHARE = 2.0, 4.0, 0.5
# The most that a pattern or claim can reach, which is a confidence of 93%.
_INFERENCE_LOG_ODDS = 2.6
# Half-lives in days.
_MOOD_HALF_LIFE, _EVENT_HALF_LIFE, _TASTE_HALF_LIFE = 14, 365, 1460
_NEVER_FADES = ("boundary", "instruction", "hard_boundary", "decision_logic")
_FADES_LIKE_EVENTS = ("event", "goal", "trend", "frequency", "continuing_state")


def next_log_odds(previous: float, base: float, decay: float, days: float, weight: float) -> float:
    """PersonaTree's update: L = (L_prev - L_base) * exp(-decay * dt) + L_base + weight."""
    return (previous - base) * math.exp(-decay * days) + base + weight


def sigmoid(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def decay_rate(node: AnyNode) -> float:
    """Moods fade fast, tastes slowly, and boundaries never."""
    if node.kind in _NEVER_FADES:
        return 0.0
    if isinstance(node, Leaf) and node.expected_end:
        return math.log(2) / max(_MOOD_HALF_LIFE, (node.expected_end - node.as_of).days)
    return math.log(2) / (_EVENT_HALF_LIFE if node.kind in _FADES_LIKE_EVENTS else _TASTE_HALF_LIFE)


def occasion(source: Source) -> tuple[str | None, date]:
    """One session on one day. Support counts once for each."""
    return source.session_id, source.at.date()


def occasions(leaves: Iterable[Leaf]) -> int:
    return len({occasion(source) for leaf in leaves for source in leaf.sources})


def _weighted_sources(tree: Tree, node: AnyNode) -> Iterator[tuple[Source, float]]:
    if isinstance(node, Leaf):
        weight = _BOUNDARY_WEIGHT if node.kind == "boundary" else _STATEMENT_WEIGHT
        yield from ((source, weight) for source in node.sources)
    for link in node.links:
        child = tree[link.child]
        if not child.active and node.active:
            continue
        if isinstance(child, Leaf):
            yield from ((source, link.weight) for source in child.sources)
        else:
            # Evidence against a conflicting pattern is not evidence for the claim.
            below = _weighted_sources(tree, child)
            yield from ((source, link.weight * weight) for source, weight in below if max(link.weight, weight) > 0)


def log_odds_history(tree: Tree, node: AnyNode) -> list[tuple[datetime, float]]:
    """The log-odds after each occasion, folded in event order."""
    strongest: dict[object, tuple[datetime, float]] = {}
    for source, weight in _weighted_sources(tree, node):
        if source.origin in SECOND_HAND:
            weight *= _SECOND_HAND_SHARE
        key = occasion(source), weight > 0
        if key not in strongest or abs(weight) > abs(strongest[key][1]):
            strongest[key] = source.at, weight
    decay = decay_rate(node)
    history: list[tuple[datetime, float]] = []
    for at, weight in sorted(strongest.values()):
        before, previous = history[-1] if history else (at, _BASE_LOG_ODDS)
        log_odds = next_log_odds(previous, _BASE_LOG_ODDS, decay, _days(before, at), weight * _OCCASION_LOG_ODDS)
        history.append((at, log_odds))
    return history


def confidence(tree: Tree, node: AnyNode, now: datetime | None = None) -> float:
    """The confidence at `now`, or just after the latest evidence."""
    history = log_odds_history(tree, node)
    at, log_odds = history[-1] if history else (node.as_of, _BASE_LOG_ODDS)
    days = max(0.0, _days(at, now or at))
    return calibrated(node, next_log_odds(log_odds, _BASE_LOG_ODDS, decay_rate(node), days, 0.0))


def calibrated(node: AnyNode, log_odds: float) -> float:
    """One reasoner judged every link of an inference, and its errors repeat. So more links never make it certain."""
    if not isinstance(node, Leaf):
        log_odds = _INFERENCE_LOG_ODDS * math.tanh(log_odds / _INFERENCE_LOG_ODDS)
    return round(sigmoid(log_odds), 4)


def reweigh(tree: Tree, node: NodeType, now: datetime | None = None) -> NodeType:
    """Bring a node's stored confidence up to date with its evidence."""
    node = tree.latest(node)
    return tree.put(node, confidence=confidence(tree, node, now))


def _days(start: datetime, end: datetime) -> float:
    return (end - start).total_seconds() / 86_400
