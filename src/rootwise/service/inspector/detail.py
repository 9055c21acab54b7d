"""One node or message, with its evidence and what rests on it."""

from rootwise.contract.inspector import GetCards, GetDetail
from rootwise.contract.inspector_results import Card, Detail, Some
from rootwise.errors import NotFoundError
from rootwise.nodes import AnyNode, Claim, Leaf, Pattern
from rootwise.recall.index import Index
from rootwise.service.inspector.cards import card, excerpt, message_card, some_cards
from rootwise.tree.confidence import calibrated, log_odds_history

_RELATED, _QUOTES, _CHART_POINTS = 20, 100, 60


def cards(request: GetCards, index: Index) -> list[Card]:
    return [found for id_ in request.ids if (found := _look_up(index, id_))]


def _look_up(index: Index, id_: str) -> Card | None:
    if id_ in index.tree.nodes:
        return card(index, index.tree[id_])
    return message_card(index.messages[id_]) if id_ in index.messages else None


def detail(request: GetDetail, index: Index) -> Detail:
    tree = index.tree
    if (found := _look_up(index, request.id)) is None:
        raise NotFoundError(f"User {request.user_id!r} has no node or message {request.id!r}.")
    if found.level == "message":
        facts = some_cards(index, tree.quoting(found.id), _RELATED)
        return Detail(found, (), Some([], 0), [], facts, Some([], 0), Some([], 0))
    node = tree[found.id]
    sources = sorted(tree.sources(node), key=lambda source: source.at, reverse=True)
    quoted = [(index.messages[source.message_id], (source.start, source.end)) for source in sources[:_QUOTES]]
    history = [(at, calibrated(node, odds)) for at, odds in log_odds_history(tree, node)]
    above: list[AnyNode] = [*tree.parents(node.id, Pattern), *tree.parents(node.id, Claim)]
    return Detail(
        card=found,
        triggers=node.triggers if isinstance(node, Leaf) else (),
        excerpts=Some([excerpt(message, message.content, span) for message, span in quoted], len(sources)),
        # Thinned from the end, so that the present value stays.
        history=history[:: -(1 + len(history) // _CHART_POINTS)][::-1],
        gives=some_cards(index, above, _RELATED),
        conflicts=some_cards(index, [tree[link.child] for link in node.links if link.weight < 0], _RELATED),
        replaced=some_cards(index, tree.replaced_by(node.id), _RELATED),
    )
