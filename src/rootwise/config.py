"""Every threshold and limit, in one frozen record."""

from dataclasses import dataclass, fields
from typing import Literal, get_args

from rootwise.errors import InputError

Part = Literal["patterns", "claims", "paths", "root_memories", "router", "rules", "evidence"]


@dataclass(frozen=True, kw_only=True)
class Config:
    """The papers give no parameter values, so these are ours, chosen on the suites and `training/data/dev`."""

    # Limits
    max_message_chars: int = 200_000
    max_batch_messages: int = 10_000
    max_batch_chars: int = 20_000_000
    cache_bytes: int = 512 * 2**20
    sweep_interval: float = 15.0

    # The local reasoner: the probability that each judgement needs
    leaf_threshold: float = 0.35
    replace_threshold: float = 0.75
    repeat_threshold: float = 0.7
    trait_threshold: float = 0.025
    topic_threshold: float = 0.45

    # The model reasoner
    model_timeout: float = 300.0
    model_route_timeout: float = 120.0
    model_output_tokens: int = 8_192
    model_attempts: int = 3
    model_concurrency: int = 4
    model_batch_messages: int = 20
    model_batch_chars: int = 12_000
    model_consolidate_after: int = 20

    # Writing: match = similarity_weight * cosine + (1 - similarity_weight) * verdict
    similarity_weight: float = 0.3
    attach_threshold: float = 0.35
    rival_leaves: int = 4
    rival_similarity: float = 0.28
    candidate_patterns: int = 5
    passing_days: int = 30

    # Confidence: the starting log-odds, what one occasion adds, and half-lives in days
    base_log_odds: float = 0.0
    evidence_weight: float = 0.8
    mood_half_life: float = 14.0
    event_half_life: float = 365.0
    taste_half_life: float = 1460.0

    # Consolidation
    cluster_similarity: float = 0.55
    cluster_window_days: int = 730
    pattern_occasions: int = 3
    pattern_leaves: int = 24
    claim_occasions: int = 4
    claim_confidence: float = 0.8
    claim_spread_days: int = 21
    prune_confidence: float = 0.55
    stale_orphan_days: int = 365
    lasting_importance: float = 0.3

    # Root memories
    root_importance: float = 0.45
    root_evidence: int = 40
    root_activation: float = 0.3
    active_roots: int = 3

    # Recall
    keyword_weight: float = 0.2
    window_weight: float = 1.0
    previous_turn_share: float = 0.25
    next_turn_share: float = 0.1
    speaker_bonus: float = 5.0
    date_bonus: float = 7.0
    search_temperature: float = 1.8
    bearing_temperature: float = 0.08
    importance_bonus: float = 1.0
    least_leaf_share: float = 0.01
    token_cost: float = 1e-7

    # The parts of the method that recall leaves out, for ablations
    without: tuple[Part, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.without, tuple) or any(part not in get_args(Part) for part in self.without):
            raise InputError(f"Config.without must be a tuple of {', '.join(get_args(Part))}, not {self.without!r}.")
        for setting in (setting for setting in fields(self) if setting.name != "without"):
            value = getattr(self, setting.name)
            whole = setting.type is int
            if isinstance(value, bool) or not isinstance(value, int if whole else (int, float)):
                raise InputError(f"Config.{setting.name} must be a {'whole ' * whole}number, not {value!r}.")
            positive = whole or setting.name.endswith(("half_life", "temperature", "timeout", "interval"))
            if positive and not value > 0:
                raise InputError(f"Config.{setting.name} must be above zero, not {value!r}.")
