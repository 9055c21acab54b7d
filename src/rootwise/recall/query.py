"""A query with its route, and what its wording says about time and people."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from rootwise.config import Part
from rootwise.nodes import Someone
from rootwise.reasoning.protocol import Route
from rootwise.recall.filters import Filter
from rootwise.recall.index import Index
from rootwise.records import Period
from rootwise.text.periods import mentioned_period
from rootwise.text.questions import AGENDA_TERMS, PERSON_TERMS, asks_what_lies_ahead
from rootwise.text.relations import RELATIONS
from rootwise.text.terms import terms
from rootwise.vectors import Floats

# How far "coming up" looks.
_AHEAD = timedelta(60)


@dataclass(frozen=True)
class Query:
    """`vector` is from the store's embedder, and `router_vector` from the bundle's encoder."""

    text: str
    vector: Floats
    router_vector: Floats
    route: Route
    filter: Filter
    now: datetime
    # The parts of the method to leave out, for ablations.
    without: tuple[Part, ...] = ()
    # The minutes by which the asker's clock is ahead of UTC. If unknown, that of their latest message.
    utc_offset: int | None = None


@dataclass(frozen=True)
class Wording:
    """Times are by the asker's clock, as the periods of leaves are by the speaker's."""

    today: datetime
    period: Period | None
    # It asks what happens in the period, whatever the subject.
    agenda: bool
    people: tuple[Someone, ...]
    # It asks about those people, and about nothing in particular.
    only_people: bool


def wording_of(index: Index, query: Query) -> Wording:
    today = index.wall_clock(query.now.astimezone(UTC), query.utc_offset)
    own, period = set(terms(query.text)), mentioned_period(query.text, today)
    if period is None and own <= AGENDA_TERMS and asks_what_lies_ahead(query.text):
        period = Period(today - timedelta(1), today + _AHEAD)
    scope = query.filter.scope
    named = dict.fromkeys(someone for _, someone in index.tree.people(scope).mentioned(query.text))
    people = tuple(someone for someone in named if someone in index.leaves_by_person(scope))
    their_words = [word for word, usual in RELATIONS.items() for someone in people if usual == someone.relation]
    their_terms = terms(" ".join([*their_words, *(someone.name for someone in people)]))
    only_people = bool(people) and own <= {*their_terms, *PERSON_TERMS}
    return Wording(today, period, period is not None and own <= AGENDA_TERMS, people, only_people)
