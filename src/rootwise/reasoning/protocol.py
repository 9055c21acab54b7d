"""The judgements that the engine asks for. Each takes a batch, since a model call may sit behind it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Generic, Literal, Protocol, TypeVar, runtime_checkable

from rootwise.errors import ModelError
from rootwise.nodes import THE_USER, Claim, Leaf, Link, Pattern, RootMemory, Rule, Someone
from rootwise.records import Applies, Area, Attribute, Emotion, LeafKind, Message, Period, Span
from rootwise.results import Context, Item, Usage

Relation = Literal["adds", "repeats", "conflicts", "replaces"]
STRONG, WEAK = 1.0, 0.5
# The occasions of evidence that a pattern needs, and that a claim needs.
PATTERN_OCCASIONS, CLAIM_OCCASIONS = 3, 4
# How many turns back a reply may refer.
REPLIED_TO = 2
_PERSONAL = 0.2
_SAME_SITTING = timedelta(hours=6)
_Node = TypeVar("_Node")
_Support = TypeVar("_Support")


@dataclass
class Meter:
    """What one operation has spent, and how many unfounded parts of replies it threw away."""

    usage: Usage = field(default_factory=Usage)
    dropped: int = 0


@dataclass(frozen=True)
class Turn:
    """A message that may make leaves, with the turns just before it."""

    message: Message
    earlier: tuple[Message, ...] = ()

    @property
    def recent(self) -> list[Message]:
        """The earlier turns that the message may be replying to."""
        return self.same_sitting[-REPLIED_TO:]

    @property
    def same_sitting(self) -> list[Message]:
        return [
            message
            for message in self.earlier
            if message.role not in ("system", "tool") and abs(self.message.at - message.at) < _SAME_SITTING
        ]


@dataclass(frozen=True)
class Evidence:
    """A leaf to be, and the span of its message that bears it out."""

    text: str
    span: Span
    kind: LeafKind
    area: Area
    importance: float
    emotion: Emotion = "none"
    worth_showing: bool = True
    attribute: Attribute = "none"
    subject: str = THE_USER
    applies: Applies = "always"
    passing: bool = False
    verbatim: bool = False
    happened: Period | None = None
    expected_end: datetime | None = None
    themes: tuple[str, ...] = ()
    theme_chances: dict[str, float] = field(default_factory=dict)
    triggers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Case:
    """A new leaf, the leaves that it may repeat or replace, and the patterns that it may support."""

    leaf: Leaf
    rivals: tuple[Leaf, ...]
    patterns: tuple[Pattern, ...]
    # How many leaves the rivals were picked from.
    history_size: int = 0
    # Whom the leaf is about, if that is someone else.
    about: Someone | None = None


@dataclass(frozen=True)
class Verdict:
    """From -1, strong conflict, to 1, strong support."""

    score: float
    reason: str


@dataclass(frozen=True)
class Judgement:
    """By id: how the later of the leaf and each rival stands to the earlier, and the verdict on each pattern."""

    relations: dict[str, Relation] = field(default_factory=dict)
    verdicts: dict[str, Verdict] = field(default_factory=dict)


@dataclass(frozen=True)
class Cluster:
    """Leaves that share a `theme` or a meaning, perhaps with a `pattern` to rewrite. `mixed` ones share neither.

    `may_be_chance` says that so few leaves would fit the theme by chance, even if all of them did support it.
    """

    leaves: tuple[Leaf, ...]
    theme: str | None = None
    pattern: Pattern | None = None
    mixed: bool = False
    may_be_chance: bool = False


@dataclass(frozen=True)
class NodeWithEvidence(Generic[_Node, _Support]):
    node: _Node
    evidence: tuple[_Support, ...]


PatternWithLeaves = NodeWithEvidence[Pattern, Leaf]
ClaimWithPatterns = NodeWithEvidence[Claim, Pattern]
RootWithFacts = NodeWithEvidence[RootMemory, Leaf]


@dataclass(frozen=True)
class Proposal:
    """A pattern or a claim, with its evidence. `rewrites` is the id of the node that it words anew."""

    text: str
    kind: str
    links: tuple[Link, ...]
    themes: tuple[str, ...] = ()
    rewrites: str | None = None


@dataclass(frozen=True)
class Route:
    """What a query needs: a share for each level, its life areas, and any leaves and claims picked for it.

    The shares sum to less than one when the query may need nothing personal. `leaves` is None when the router
    leaves it to the triggers to activate root memories.
    """

    facts: float
    advice: float
    character: float
    areas: tuple[str, ...] = ()
    leaves: tuple[str, ...] | None = None
    claims: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()

    @property
    def personal(self) -> bool:
        """Whether the answer may well depend on who asks."""
        return self.facts + self.advice + self.character >= _PERSONAL


class Reasoner(Protocol):
    """A method raises `ModelError` when nothing can be judged, and returns one in place of an item that cannot."""

    @property
    def name(self) -> str:
        """Recorded with each user, so that their pending work is resumed only by the same kind of reasoner."""

    @property
    def instant(self) -> bool:
        """Whether its judgements are so quick that a forget may wait for them, and messages are taken one at a time."""

    @property
    def context_turns(self) -> int:
        """How many earlier turns `extract` reads."""

    @property
    def consolidate_after(self) -> int:
        """How many new leaves make a consolidation worth its cost."""

    def extract(self, turns: Sequence[Turn], meter: Meter) -> Iterable[Sequence[Evidence] | ModelError]:
        """What each turn reveals about the user. Later turns may still be read while the first are used."""

    def validate(self, cases: Sequence[Case], meter: Meter) -> Sequence[Judgement | ModelError]:
        """How each new leaf stands to its rivals and candidate patterns."""

    def name_patterns(self, clusters: Sequence[Cluster], meter: Meter) -> Sequence[Proposal]:
        """The patterns that the clusters consistently show."""

    def form_claims(
        self, patterns: Sequence[PatternWithLeaves], known: Sequence[ClaimWithPatterns], meter: Meter
    ) -> Sequence[Proposal]:
        """What well-supported patterns say about the person, given the claims made so far."""

    def distil(self, roots: Sequence[RootWithFacts], meter: Meter) -> Sequence[Sequence[Rule]]:
        """Each root memory's rules, merged with its latest evidence."""

    def route(
        self,
        query: str,
        roots: Sequence[RootWithFacts],
        claims: Sequence[Claim],
        now: datetime,
        meter: Meter,
        timeout: float | None,
    ) -> Route:
        """The levels, areas and root memories that the query calls for."""

    def estimate(self, lengths: Sequence[int]) -> Usage:
        """Roughly what understanding user messages of these lengths would cost."""

    def close(self) -> None: ...


@runtime_checkable
class Answerer(Protocol):
    """A reasoner that can also write."""

    def answer(self, query: str, context: Context, now: datetime, meter: Meter) -> tuple[str, tuple[Item, ...]]:
        """An answer, and the items that its marks [1], [2] and so on cite."""


def in_order(one: Leaf, other: Leaf) -> tuple[Leaf, Leaf]:
    """The earlier and the later by event time. On a tie `one`, the newer arrival, is the later."""
    return (one, other) if one.as_of < other.as_of else (other, one)
