"""Rules made from tags alone: the local reasoner's rules, and a model's until it next distils."""

from collections.abc import Iterable

from rootwise.nodes import Leaf, Rule

_BOUNDARY_RULE = "Rule out anything that goes against this."
_DECISIVE_RULE = "Check that the answer is safe and practical, given this."


def outline(leaves: Iterable[Leaf]) -> list[Rule]:
    """One rule for each way of mattering. Its text is empty where a rule would add nothing to the fact."""
    cited: dict[str, list[str]] = {}
    for leaf in leaves:
        cited.setdefault(_rule(leaf), []).append(leaf.id)
    return [Rule(text, tuple(ids), "outline") for text, ids in cited.items()]


def _rule(leaf: Leaf) -> str:
    if not leaf.decisive:
        return ""
    if leaf.kind == "boundary":
        return _BOUNDARY_RULE
    return _DECISIVE_RULE if leaf.area == "health" else ""
