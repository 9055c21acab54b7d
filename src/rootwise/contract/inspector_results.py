"""What the inspector's page is sent. A list that grows with the history is cut short, or paged."""

from dataclasses import dataclass
from datetime import datetime
from typing import Generic, TypeVar

from rootwise.records import Level, Standing

Row = TypeVar("Row")


@dataclass(frozen=True)
class Some(Generic[Row]):
    items: list[Row]
    total: int


@dataclass(frozen=True)
class Card:
    """A node without its evidence, or a message, whose `kind` is its origin. `at` has the speaker's own offset."""

    id: str
    level: Level
    kind: str
    text: str
    at: datetime
    scope: str | None
    area: str = ""
    attribute: str = "none"
    decisive: bool = False
    confidence: float = 1.0
    status: Standing = "active"
    replaced_by: "Card | None" = None
    speaker: str | None = None


@dataclass(frozen=True)
class Acquaintance:
    name: str
    relation: str


@dataclass(frozen=True)
class Plan:
    fact: Card
    starts: datetime
    precision: str


@dataclass(frozen=True)
class Overview:
    profile: list[Card]
    instructions: Some[Card]
    people: list[Acquaintance]
    plans: list[Plan]
    changes: Some[Card]
    latest: list[Card]
    facts_by_area: dict[str, int]
    root_areas: list[str]
    scopes: list[str]


@dataclass(frozen=True)
class Branch:
    pattern: Card
    supports: Some[Card]
    conflicts: Some[Card]


@dataclass(frozen=True)
class Path:
    claim: Card | None
    branches: list[Branch]


@dataclass(frozen=True)
class Root:
    root: Card
    rules: list[str]
    facts: list[Card]
    replaced: list[Card]


@dataclass(frozen=True)
class Excerpt:
    """Words of a message, with some of those around them."""

    id: str
    at: datetime
    kind: str
    speaker: str | None
    before: str
    text: str
    after: str


@dataclass(frozen=True)
class Detail:
    """`gives` is what rests on it: a message's facts, a fact's patterns, or a pattern's claims."""

    card: Card
    triggers: tuple[str, ...]
    excerpts: Some[Excerpt]
    history: list[tuple[datetime, float]]
    gives: Some[Card]
    conflicts: Some[Card]
    replaced: Some[Card]


@dataclass(frozen=True)
class Found:
    """A day of a conversation with its number of messages, or one message that a search found."""

    excerpt: Excerpt
    messages: int = 1


@dataclass(frozen=True)
class Turn:
    message: Card
    facts: list[Card]


@dataclass(frozen=True)
class Conversation:
    session_id: str | None
    turns: Some[Turn]
    page: int
    pages: int


@dataclass(frozen=True)
class PastImport:
    id: str
    messages: int
    first_at: datetime
    last_at: datetime
