"""Rules made from triggers alone: the local reasoner's rules, and a model's until it next distils."""

from collections.abc import Iterable

from rootwise.records import Rule, TreeNode

_STANCES = {
    "boundary": "keep to this limit",
    "preference": "follow this taste",
    "goal": "support this aim",
    "role": "fit around this",
}


def outline(leaves: Iterable[TreeNode]) -> list[Rule]:
    """One rule for each set of situations and way of mattering."""
    cited: dict[str, list[str]] = {}
    for leaf in leaves:
        when = f"When {' or '.join(sorted(leaf.triggers[:2]))}" if leaf.triggers else "Where it applies"
        cited.setdefault(f"{when}, {_STANCES.get(leaf.kind, 'allow for this')}.", []).append(leaf.id)
    return [Rule(text, tuple(ids), "outline") for text, ids in cited.items()]
