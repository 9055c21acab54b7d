"""The plain records that are stored, and that every layer works on."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple, get_args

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
# Where a standing instruction applies: to every reply, to some subjects, or by putting a topic off limits.
Applies = Literal["always", "sometimes", "avoid"]
Span = tuple[int, int]

AREAS: tuple[Area, ...] = get_args(Area)
PEOPLE = ("user", "other")
OWN_WORD = ("user", "correction")
SECOND_HAND = ("reported", "imported")
# A server remembers for this long that it let a key in. A change that shuts anyone out waits as long before it returns.
ADMISSION_SECONDS = 0.5


def fingerprint(*parts: object) -> str:
    """A stable digest of the parts, from which their text cannot be read."""
    return hashlib.blake2b("\0".join(map(str, parts)).encode(), digest_size=16).hexdigest()


def id_key(message_id: str) -> str:
    """Rows are found by this, so that the ids which callers choose stand only beside the text, and go with it."""
    return fingerprint("id", message_id)


def session_key(session_id: str | None, scope: str | None = None) -> str:
    return fingerprint("session", session_id or "", *filter(None, [scope]))


class Period(NamedTuple):
    """From `start` up to, but not including, `end`."""

    start: datetime
    end: datetime

    @property
    def precision(self) -> Literal["day", "week", "month", "year"]:
        """How exactly the time was given."""
        days = (self.end - self.start).days
        if days <= 1:
            return "day"
        if days <= 7:
            return "week"
        return "month" if days <= 31 else "year"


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
    scope: str | None = None

    def source(self, start: int, end: int) -> Source:
        return Source(self.id, start, end, self.origin, self.at, self.session_id)


def wall_clock(message: Message) -> datetime:
    """What the speaker's own clock showed, from which "yesterday" and "next week" count."""
    return message.at + timedelta(minutes=message.utc_offset)


class Passage(NamedTuple):
    """A span of a message, and what search needs of it besides a vector. It is stored, so that loading is quick."""

    start: int
    end: int
    # The 32-bit hash of each search term in it.
    terms: bytes
    # The time that it mentions, or else the moment when it was said, in epoch seconds.
    mentions_from: float
    mentions_to: float


class Rating(NamedTuple):
    """Whether part of a message, or the inference `node_id` that rests on it, bore on a request.

    The request's words are not kept, only its vector from the bundle's encoder.
    """

    start: int
    end: int
    node_id: str
    request: bytes
    helpful: bool


class IndexedMessage(NamedTuple):
    """A message with its place in the user's history, its passages, and a vector for each of them.

    Ratings are kept here, so that they outlast a rebuild and are erased with the message.
    """

    message: Message
    seq: int
    passages: tuple[Passage, ...]
    vectors: bytes
    ratings: tuple[Rating, ...] = ()


@dataclass(frozen=True, slots=True)
class Arrival:
    """Digests of a message that was once added. It outlives the message, as its tombstone."""

    seq: int
    id_key: str
    session_key: str
    digest: str
    at: datetime
    forgotten: bool = False
    # A digest of the speaker's name. Format 0001 has none.
    speaker: str = ""
    # The `seq` of the message before it in its conversation, or 0. Format 0001 has none.
    follows: int | None = None


@dataclass(frozen=True, slots=True)
class ApiKey:
    """A key to the server, less its secret. It reaches one user, or all if `user_id` is None, and any `scope`."""

    id: str
    user_id: str | None
    name: str
    created_at: datetime
    revoked_at: datetime | None = None
    scope: str | None = None
