"""Values the user's standing instructions: those for every reply, and those whose subject the request is on."""

from rootwise.models.encoder import DIMENSIONS
from rootwise.nodes import Leaf
from rootwise.recall.index import Index
from rootwise.recall.query import Query
from rootwise.vectors import stack

# How near a request must be to an instruction's subject, and how far it may fall short of the nearest instruction.
_APPLIES, _MARGIN, _SIMILARITY_WEIGHT = 0.16, 0.15, 0.3
_MOST_MATCHED = 3
# The importance that an instruction needs. The tagger's includes its doubt, and a language model's does not.
_SURE, _SURE_LOCALLY = 0.5, 0.85


def is_sure(leaf: Leaf) -> bool:
    """A doubtful instruction is shown only where it matches the request."""
    return leaf.importance >= (_SURE_LOCALLY if leaf.verbatim else _SURE)


def applying(index: Index, query: Query) -> list[Leaf]:
    """The best matches first, and then the newest of those for every reply."""
    leaves = [leaf for leaf in index.tree.instructions() if leaf.applies != "avoid" and not leaf.is_over(query.now)]
    leaves = [leaf for leaf in leaves if query.filter.allows(index, leaf)]
    if not leaves:
        return []
    similarity = stack([leaf.router_vectors[: 2 * DIMENSIONS] for leaf in leaves]) @ query.router_vector
    mapped = index.bearings.of_leaves(leaves, query.router_vector)
    nearness = (_SIMILARITY_WEIGHT * similarity + (1 - _SIMILARITY_WEIGHT) * mapped).tolist()
    least = max(_APPLIES, max(nearness) - _MARGIN)
    nearest = sorted(zip(nearness, leaves, strict=True), key=lambda pair: -pair[0])[:_MOST_MATCHED]
    matched = [leaf for own, leaf in nearest if own >= least]
    return matched + [
        leaf for leaf in reversed(leaves) if leaf.applies == "always" and is_sure(leaf) and leaf not in matched
    ]
