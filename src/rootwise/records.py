"""The plain records that are stored, and that every layer works on."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal, get_args

Level = Literal["message", "leaf", "pattern", "claim", "root_memory"]
Role = Literal["user", "assistant", "other", "system", "tool"]
Standing = Literal["active", "superseded", "pruned"]
Area = Literal[
    "health",
    "food",
    "money",
    "work",
    "learning",
    "family",
    "social",
    "home",
    "travel",
    "leisure",
    "beliefs",
    "personal",
]
LeafKind = Literal["event", "state", "preference", "boundary", "role", "goal", "instruction"]
PatternKind = Literal["condition_trigger", "trend", "frequency", "continuing_state", "preference_strength"]
ClaimKind = Literal["personality", "value", "principle", "identity", "hard_boundary"]
Emotion = Literal["none", "joy", "sadness", "worry", "anger"]
# The basic facts of a life, each of which has one present value, so that a new value may replace the old.
Attribute = Literal["none", "home", "job", "partner", "diet", "car", "phone", "school", "age", "name", "household"]
Span = tuple[int, int]

AREAS: tuple[Area, ...] = get_args(Area)
OWN_WORD = ("user", "correction")
SECOND_HAND = ("reported", "imported")
# The importance from which an answer that ignores a fact could be harmful, impossible or plainly unwanted.
DECISIVE = 0.75


def fingerprint(*parts: object) -> str:
    """A stable digest of the parts, from which their text cannot be read."""
    return hashlib.blake2b("\0".join(map(str, parts)).encode(), digest_size=16).hexdigest()


@dataclass(frozen=True, slots=True)
class Source:
    """An exact span of a stored message: `content[start:end]`."""

    message_id: str
    start: int
    end: int
    origin: str
    at: datetime
    session_id: str | None

    def overlaps(self, other: "Source") -> bool:
        return self.message_id == other.message_id and self.start < other.end and other.start < self.end


@dataclass(frozen=True, slots=True)
class Message:
    """One stored turn. `origin` is its role, or `correction`, `reported` or `imported`.

    `at` is in UTC, and `utc_offset` is how many minutes the speaker's clock was ahead of that.
    """

    id: str
    role: Role
    content: str
    at: datetime
    origin: str
    session_id: str | None = None
    name: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    utc_offset: int = 0

    def source(self, start: int, end: int) -> Source:
        return Source(self.id, start, end, self.origin, self.at, self.session_id)


def wall_clock(message: Message) -> datetime:
    """What the speaker's own clock showed, from which "yesterday" and "next week" count."""
    return message.at + timedelta(minutes=message.utc_offset)


@dataclass(frozen=True, slots=True)
class Link:
    """An edge down to evidence. A positive weight supports the parent and a negative one conflicts with it."""

    child: str
    weight: float
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Rule:
    """One line of a root memory: when and how the cited leaves should change an answer, or how they changed.

    An `outline` is made from the leaves' tags alone. It states none of their facts, and its text may be empty.
    """

    text: str
    cites: tuple[str, ...]
    kind: Literal["rule", "change", "outline"] = "rule"


@dataclass(frozen=True, slots=True)
class TreeNode:
    """A leaf, pattern, claim or root memory, with the bookkeeping that the public `Node` leaves out."""

    id: str
    level: Level
    kind: str
    area: Area
    text: str
    valid_from: datetime
    # When its evidence was last known to hold. This, not arrival, orders rival facts.
    as_of: datetime
    # Its rank in order of creation, set by the tree.
    position: int = -1
    status: Standing = "active"
    confidence: float = 0.5
    valid_to: datetime | None = None
    expected_end: datetime | None = None
    superseded_by: str | None = None
    sources: tuple[Source, ...] = ()
    links: tuple[Link, ...] = ()
    rules: tuple[Rule, ...] = ()
    # The spans that a correction overrules, so that it outlasts a rebuild.
    overrides: tuple[Source, ...] = ()
    importance: float = 0.5
    emotion: Emotion = "none"
    attribute: Attribute = "none"
    about_other: bool = False
    # The text is its first source word for word, and no model chose its triggers.
    verbatim: bool = False
    # A leaf's schema tags. For a pattern or claim, the theme that it stands for and then those that oppose it.
    themes: tuple[str, ...] = ()
    triggers: tuple[str, ...] = ()
    # Changed since the last consolidation.
    fresh: bool = True
    # Its wording rests on evidence that no longer holds, so it is withheld until rewritten.
    stale: bool = False
    vector: bytes = field(default=b"", repr=False)
    # The local router's encoding of the text, then of each trigger written for it.
    cues: bytes = field(default=b"", repr=False)

    @property
    def active(self) -> bool:
        return self.status == "active"

    @property
    def own_word(self) -> bool:
        return any(source.origin in OWN_WORD for source in self.sources)

    @property
    def decisive(self) -> bool:
        return self.importance >= DECISIVE

    @property
    def said_at(self) -> datetime:
        return self.sources[0].at

    def is_over(self, now: datetime) -> bool:
        return self.expected_end is not None and self.expected_end < now


@dataclass(frozen=True, slots=True)
class Indexed:
    """A message with its place in the user's history and its searchable passages."""

    message: Message
    seq: int
    spans: tuple[Span, ...]
    vectors: bytes


@dataclass(frozen=True, slots=True)
class Arrival:
    """Digests of a message that was once added. It outlives the message, as its tombstone."""

    seq: int
    id_key: str
    session_key: str
    digest: str
    at: datetime
    forgotten: bool = False


@dataclass(frozen=True, slots=True)
class ApiKey:
    """A key to the server, less its secret. It reaches one user, or all if `user_id` is None."""

    id: str
    user_id: str | None
    name: str
    created_at: datetime
    revoked_at: datetime | None = None
