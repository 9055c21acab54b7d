"""Confidence: log-odds that evidence raises or lowers, and that time draws back to a base."""

import math
from collections.abc import Iterable, Iterator
from datetime import date, datetime

from rootwise.config import Config
from rootwise.records import SECOND_HAND, Source, TreeNode
from rootwise.tree.graph import Tree

# The most that a pattern or claim can reach, set so that its confidence matches the share that the audit accepts.
_INFERENCE_LOG_ODDS = 2.6
_NEVER_FADES = ("boundary", "instruction", "hard_boundary", "decision_logic")
_FADES_LIKE_EVENTS = ("event", "goal", "trend", "frequency", "continuing_state")


def next_log_odds(previous: float, base: float, decay: float, days: float, weight: float) -> float:
    """PersonaTree's update: L = (L_prev - L_base) * exp(-decay * dt) + L_base + weight."""
    return (previous - base) * math.exp(-decay * days) + base + weight


def sigmoid(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def decay_rate(node: TreeNode, config: Config) -> float:
    """Moods fade fast, tastes slowly, and boundaries never."""
    if node.kind in _NEVER_FADES:
        return 0.0
    if node.expected_end:
        return math.log(2) / max(config.mood_half_life, (node.expected_end - node.as_of).days)
    return math.log(2) / (config.event_half_life if node.kind in _FADES_LIKE_EVENTS else config.taste_half_life)


def occasion(source: Source) -> tuple[str | None, date]:
    """One session on one day. Support counts once for each."""
    return source.session_id, source.at.date()


def occasions(leaves: Iterable[TreeNode]) -> int:
    return len({occasion(source) for leaf in leaves for source in leaf.sources})


def _weighted_sources(tree: Tree, node: TreeNode) -> Iterator[tuple[Source, float]]:
    if node.level == "leaf":
        # A direct statement counts for more than one instance of a pattern, and a boundary counts at once.
        yield from ((source, 4.0 if node.kind == "boundary" else 2.0) for source in node.sources)
    for link in node.links:
        child = tree[link.child]
        if not child.active and node.active:
            continue
        if child.level == "leaf":
            yield from ((source, link.weight) for source in child.sources)
        else:
            below = _weighted_sources(tree, child)
            yield from ((source, link.weight * weight) for source, weight in below if max(link.weight, weight) > 0)


def log_odds_history(tree: Tree, node: TreeNode, config: Config) -> list[tuple[datetime, float]]:
    """The log-odds after each occasion, folded in event order."""
    strongest: dict[object, tuple[datetime, float]] = {}
    for source, weight in _weighted_sources(tree, node):
        weight *= 0.5 if source.origin in SECOND_HAND else 1.0
        key = occasion(source), weight > 0
        if key not in strongest or abs(weight) > abs(strongest[key][1]):
            strongest[key] = source.at, weight
    base, decay = config.base_log_odds, decay_rate(node, config)
    history: list[tuple[datetime, float]] = []
    for at, weight in sorted(strongest.values()):
        before, previous = history[-1] if history else (at, base)
        history.append((at, next_log_odds(previous, base, decay, _days(before, at), weight * config.evidence_weight)))
    return history


def confidence(tree: Tree, node: TreeNode, config: Config, now: datetime | None = None) -> float:
    """The confidence at `now`, or just after the latest evidence."""
    at, log_odds = (log_odds_history(tree, node, config) or [(node.as_of, config.base_log_odds)])[-1]
    days = max(0.0, _days(at, now or at))
    return calibrated(node, next_log_odds(log_odds, config.base_log_odds, decay_rate(node, config), days, 0.0))


def calibrated(node: TreeNode, log_odds: float) -> float:
    """One reasoner judged every link of an inference, and its errors repeat. So more links never make it certain."""
    if node.level != "leaf":
        log_odds = _INFERENCE_LOG_ODDS * math.tanh(log_odds / _INFERENCE_LOG_ODDS)
    return round(sigmoid(log_odds), 4)


def reweigh(tree: Tree, id_: str, config: Config, now: datetime | None = None) -> TreeNode:
    """Bring a node's stored confidence up to date with its evidence."""
    return tree.update(id_, confidence=confidence(tree, tree[id_], config, now))


def _days(start: datetime, end: datetime) -> float:
    return (end - start).total_seconds() / 86_400
