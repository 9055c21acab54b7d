"""Words patterns and claims from the catalogue. On thin evidence it says nothing."""

from collections import Counter
from collections.abc import Sequence

from rootwise.config import Config
from rootwise.reasoning.local.extract import TOPIC, TRAIT
from rootwise.reasoning.local.heads import heads
from rootwise.reasoning.local.validate import verdict
from rootwise.reasoning.protocol import STRONG, Cluster, Grounds, Inference
from rootwise.records import Link, PatternKind, TreeNode

_FIRM = "Holds firm limits around {}."
_RECURS: tuple[PatternKind, str] = ("frequency", "Often comes back to {}.")
# By the emotion or kind that most of a topic's leaves share.
_TOPIC_PATTERNS: dict[str, tuple[PatternKind, str]] = {
    "worry": ("condition_trigger", "Tends to worry when it comes to {}."),
    "joy": ("preference_strength", "Lights up when it comes to {}."),
    "boundary": ("preference_strength", _FIRM),
    "preference": ("preference_strength", "Has clear likes and dislikes in {}."),
    "goal": ("trend", "Keeps making plans around {}."),
    "state": ("continuing_state", "Has a lot going on with {}."),
}
# A pattern's links are weighted like a validated leaf's of middling similarity.
_CLUSTERED = 0.8


def name_pattern(cluster: Cluster) -> Inference | None:
    theme, old = cluster.theme, cluster.pattern
    if theme is None:
        return None
    themes: tuple[str, ...] = (theme,)
    if trait := heads().traits.get(theme.removeprefix(TRAIT)):
        kind, text = "frequency", trait.pattern
        themes += (TRAIT + trait.opposite,) if trait.opposite else ()
    elif theme.removeprefix(TOPIC) in heads().topics and cluster.leaves:
        kind, template = _TOPIC_PATTERNS.get(_prevailing(cluster.leaves), _RECURS)
        text = template.format(theme.removeprefix(TOPIC))
    else:
        return None
    links = tuple(Link(leaf.id, _CLUSTERED * verdict(leaf, themes).score) for leaf in cluster.leaves)
    return Inference(text, kind, links, themes, old.id if old else None)


def _prevailing(leaves: Sequence[TreeNode]) -> str:
    tally = Counter(tag for leaf in leaves for tag in (leaf.emotion, leaf.kind))
    return next((tag for tag in _TOPIC_PATTERNS if tally[tag] >= 2 * len(leaves) / 3), "")


def form_claim(grounds: Grounds, config: Config) -> Inference | None:
    pattern = grounds.node
    theme, links = next(iter(pattern.themes), ""), (Link(pattern.id, STRONG),)
    topic = theme.removeprefix(TOPIC)
    if trait := heads().traits.get(theme.removeprefix(TRAIT)):
        return Inference(trait.claim, trait.kind, links, (theme,))
    if pattern.text == _FIRM.format(topic):
        return Inference(f"Does not bend on {topic}.", "hard_boundary", links, (theme,))
    pastime = heads().topics.get(topic) == "leisure" and pattern.kind != "condition_trigger"
    if pastime and len(grounds.evidence) > config.claim_occasions:
        return Inference(f"Keeps a lasting place in life for {topic}.", "identity", links, (theme,))
    return None
