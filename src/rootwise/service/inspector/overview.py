"""The first screen: who the person is, who is in their life, what is coming up and what changed."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from rootwise.contract.inspector import GetOverview
from rootwise.contract.inspector_results import Acquaintance, Overview, Plan
from rootwise.nodes import Leaf, RootMemory
from rootwise.recall.filters import Filter
from rootwise.recall.index import Index
from rootwise.recall.profile import profile
from rootwise.service.inspector.cards import card, latest_first, some_cards
from rootwise.text.tokens import estimate_tokens

_PROFILE_TOKENS = 1500
_FEW, _PEOPLE = 4, 12


def overview(request: GetOverview, index: Index) -> Overview:
    """It reads every leaf, so it is kept until the tree or the day changes."""
    now = request.present()
    return index.until_the_tree_changes(("overview", now.date()), lambda: _overview(index, now))


def _overview(index: Index, now: datetime) -> Overview:
    tree = index.tree
    facts = latest_first(tree.active(Leaf))
    shown = [tree[item.id] for item in profile(index, Filter(), now, _PROFILE_TOKENS, estimate_tokens).items]
    replaced = [leaf for leaf in tree.every(Leaf) if leaf.superseded_by]
    replaced.sort(key=lambda leaf: leaf.valid_to or leaf.as_of, reverse=True)
    return Overview(
        profile=[card(index, node) for node in shown if node.kind != "instruction"],
        instructions=some_cards(index, latest_first(tree.instructions()), _FEW),
        people=_people(index),
        plans=_plans(index, facts, now),
        changes=some_cards(index, replaced, _FEW),
        latest=some_cards(index, facts, _FEW).items,
        facts_by_area=dict(Counter(leaf.area for leaf in facts).most_common()),
        root_areas=sorted({root.area for root in tree.active(RootMemory)}),
        scopes=sorted({message.scope for message in index.messages.values() if message.scope}),
    )


def _people(index: Index) -> list[Acquaintance]:
    """Those with names come first, and then those of whom most is known."""
    known = {who: sum(leaf.active for leaf in leaves) for who, leaves in index.leaves_by_person(None).items()}
    found = [who for who, facts in known.items() if facts and who.is_one_person]
    found.sort(key=lambda who: (not who.name, -known[who]))
    return [Acquaintance(who.name, who.relation) for who in found[:_PEOPLE]]


def _plans(index: Index, facts: Sequence[Leaf], now: datetime) -> list[Plan]:
    """What lay ahead when it was said, and has not passed, the soonest first."""
    today = index.wall_clock(now)
    dated = [(leaf.period, leaf) for leaf in facts if leaf.period]
    ahead = [(period, leaf) for period, leaf in dated if leaf.said_at < period.start and today < period.end]
    # A passing mention of a month, such as "enough to last until January", is no plan.
    ahead = [(period, leaf) for period, leaf in ahead if leaf.worth_showing or period.precision in ("day", "week")]
    ahead.sort(key=lambda pair: pair[0])
    return [Plan(card(index, leaf), period.start, period.precision) for period, leaf in ahead[:_FEW]]
