"""The tree, the root memories and the facts, a page at a time."""

from rootwise.contract.inspector import ListFacts, ListPaths, ListRoots
from rootwise.contract.inspector_results import Branch, Card, Path, Root, Some
from rootwise.nodes import Claim, Leaf, Pattern, RootMemory
from rootwise.recall.index import Index
from rootwise.service.inspector.cards import card, latest_first, some_cards, word_patterns

_PATHS, _LEAVES_ON_A_BRANCH, _FACTS = 10, 4, 40


def paths(request: ListPaths, index: Index) -> Some[Path]:
    """Claims, and then the patterns that support none, the surest first."""
    tree = index.tree
    tops: list[Claim | Pattern] = [*tree.active(Claim)]
    tops += [pattern for pattern in tree.active(Pattern) if not tree.parents(pattern.id, Claim)]
    tops = [top for top in tops if not top.needs_rewording]
    tops.sort(key=lambda top: (isinstance(top, Pattern), -top.confidence))
    return Some([_path(index, top) for top in tops[request.offset :][:_PATHS]], len(tops))


def _path(index: Index, top: Claim | Pattern) -> Path:
    if isinstance(top, Pattern):
        return Path(None, [_branch(index, top)])
    return Path(card(index, top), [_branch(index, pattern) for pattern in index.tree.supports(top)])


def _branch(index: Index, pattern: Pattern) -> Branch:
    supports = latest_first(index.tree.supports(pattern))
    against = latest_first([index.tree.leaf(link.child) for link in pattern.links if link.weight < 0])
    return Branch(card(index, pattern), some_cards(index, supports, _LEAVES_ON_A_BRANCH), some_cards(index, against, 2))


def roots(_: ListRoots, index: Index) -> list[Root]:
    """Those that have rules come first."""
    tree, found = index.tree, []
    for root in sorted(tree.active(RootMemory), key=lambda root: not any(rule.text for rule in root.rules)):
        facts = sorted(latest_first(tree.supports(root)), key=lambda leaf: not leaf.decisive)
        replaced = [card(index, old) for leaf in facts for old in tree.replaced_by(leaf.id)[-1:]]
        rules = [rule.text for rule in root.rules if rule.text]
        found.append(Root(card(index, root), rules, [card(index, leaf) for leaf in facts], replaced))
    return found


def facts(request: ListFacts, index: Index) -> Some[Card]:
    leaves = index.until_the_tree_changes("latest leaves", lambda: latest_first(index.tree.every(Leaf)))
    leaves = [leaf for leaf in leaves if leaf.active != request.past and request.area in (None, leaf.area)]
    if request.instructions:
        leaves = [leaf for leaf in leaves if leaf.kind == "instruction"]
    if request.person:
        told_of = index.tree.people(None).in_leaf
        leaves = [leaf for leaf in leaves if request.person in (who.name or who.relation for who in told_of(leaf))]
    for pattern in word_patterns(request.words):
        leaves = [leaf for leaf in leaves if pattern.search(leaf.text)]
    return some_cards(index, leaves, _FACTS, request.offset)
