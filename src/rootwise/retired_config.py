"""Fields of `Config` that a release had, and that no longer have an effect."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True, repr=False)
class RetiredConfig:
    """They are still accepted, so that programs which set or read them keep working."""

    leaf_threshold: float = 0.5
    replace_threshold: float = 0.6
    repeat_threshold: float = 0.7
    trait_threshold: float = 0.2
    topic_threshold: float = 0.6
    similarity_weight: float = 0.3
    attach_threshold: float = 0.35
    rival_leaves: int = 4
    rival_similarity: float = 0.28
    candidate_patterns: int = 5
    passing_days: int = 30
    base_log_odds: float = 0.0
    evidence_weight: float = 0.8
    mood_half_life: float = 14.0
    event_half_life: float = 365.0
    taste_half_life: float = 1460.0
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
    root_importance: float = 0.5
    root_evidence: int = 40
    root_activation: float = 0.3
    active_roots: int = 3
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
