"""The nodes of a user's tree, with one record for each level. Callers see them as `results.Node`.

A new field needs only a default here. Renaming or removing one needs a new format in `store/node_format.py`.
"""

from datetime import datetime
from typing import Annotated, ClassVar, Literal, NamedTuple

from msgspec import Meta, Struct, field

from rootwise.records import OWN_WORD, Applies, Area, Attribute, Emotion, Level, Period, Source, Standing

Instant = Annotated[datetime, Meta(tz=True)]
Fraction = Annotated[float, Meta(ge=0, le=1)]

# The importance from which an answer that ignores a fact could be harmful, impossible or plainly unwanted.
DECISIVE = 0.75
THE_USER, SOMEONE_ELSE = "user", "other"


class Someone(NamedTuple):
    """A person or a pet in the user's life. `name` is empty until the user has given one."""

    relation: str
    name: str = ""

    @property
    def label(self) -> str:
        return self.name or f"my {self.relation}"

    @property
    def is_one_person(self) -> bool:
        """Two mentions of "my friend" need not be of the same one."""
        return bool(self.name) or self.relation not in ("friend", "colleague", "cousin", "neighbour")


class Link(Struct, frozen=True):
    """An edge down to evidence. A positive weight supports the parent and a negative one conflicts with it."""

    child: str
    # From -1 to 1, give or take the rounding of stored vectors.
    weight: Annotated[float, Meta(ge=-1.01, le=1.01)]
    reason: str = ""


class Rule(Struct, frozen=True):
    """One line of a root memory: when and how the cited leaves should change an answer, or how they changed.

    An `outline` is made from the leaves' tags alone. It states none of their facts, and its text may be empty.
    """

    text: str
    cites: tuple[str, ...]
    kind: Literal["rule", "change", "outline"] = "rule"


class _Node(Struct, frozen=True, kw_only=True, tag_field="level"):
    level: ClassVar[Level]

    id: str
    kind: str
    area: Area
    text: str
    valid_from: Instant
    # When its evidence was last known to hold. This, not arrival, orders rival facts.
    as_of: Instant
    # Its rank in order of creation, set by the tree.
    position: int = -1
    status: Standing = "active"
    confidence: Fraction = 0.5
    valid_to: Instant | None = None
    # The id of the leaf that replaced it.
    superseded_by: str | None = None
    links: tuple[Link, ...] = ()
    # Whether it has changed since the last consolidation.
    unconsolidated: bool = True
    # That of its messages. Nodes of different scopes never meet.
    scope: str | None = None

    @property
    def active(self) -> bool:
        return self.status == "active"


class Leaf(_Node, frozen=True, kw_only=True, tag="leaf"):
    """One dated piece of evidence. Its links are the later leaves that conflict with it."""

    level: ClassVar[Level] = "leaf"

    sources: tuple[Source, ...]
    # The spans that a correction overrules, so that it outlasts a rebuild.
    overrides: tuple[Source, ...] = ()
    # Whether a correction retired it, so that it was perhaps never true.
    corrected: bool = False
    # Whom it is about. Where it says only "she" or "he", this is who that is, such as "Priya" or "my sister".
    subject: str = THE_USER
    # Each relation and name that its message pairs.
    introduces: tuple[tuple[str, str], ...] = ()
    # Where it applies, if it is an instruction.
    applies: Applies = "always"
    # The past or future time that it tells of, by the speaker's clock, if it names one.
    period: Period | None = None
    # The minutes by which the speaker's clock was ahead of UTC.
    utc_offset: int = 0
    expected_end: Instant | None = None
    importance: Fraction = 0.5
    # Whether, read without its message, it is clear and lasting enough for a profile or a root memory.
    worth_showing: bool = True
    emotion: Emotion = "none"
    attribute: Attribute = "none"
    # The text is its first source word for word, and no model chose its triggers.
    verbatim: bool = False
    # PersonaTree's schema tags: the traits and topics that it may show.
    themes: tuple[str, ...] = ()
    # For each theme that is a guess, how likely it is.
    theme_chances: dict[str, Fraction] = field(default_factory=dict)
    triggers: tuple[str, ...] = ()
    # The text's vector from the store's embedder.
    vector: bytes = b""
    # From the bundle's encoder: a vector for the text, then one for each trigger that a model wrote.
    router_vectors: bytes = b""

    @property
    def stated_by_user(self) -> bool:
        return any(source.origin in OWN_WORD for source in self.sources)

    @property
    def decisive(self) -> bool:
        return self.importance >= DECISIVE

    @property
    def said_at(self) -> datetime:
        return self.sources[0].at

    def is_over(self, now: datetime) -> bool:
        return self.expected_end is not None and self.expected_end < now


class Inference(_Node, frozen=True, kw_only=True):
    """What patterns and claims share."""

    # The theme that it stands for, and then those that oppose it.
    themes: tuple[str, ...] = ()
    # Its wording rests on evidence that no longer holds, so it is withheld until it is reworded.
    needs_rewording: bool = False
    vector: bytes = b""


class Pattern(Inference, frozen=True, kw_only=True, tag="pattern"):
    """Something that recurs or lasts. Its links are leaves."""

    level: ClassVar[Level] = "pattern"


class Claim(Inference, frozen=True, kw_only=True, tag="claim"):
    """A stable statement about the person. Its links are patterns."""

    level: ClassVar[Level] = "claim"


class RootMemory(_Node, frozen=True, kw_only=True, tag="root_memory"):
    """One life area's decision logic. Its links are the leaves that its rules cite."""

    level: ClassVar[Level] = "root_memory"

    kind: str = "decision_logic"
    rules: tuple[Rule, ...] = ()


AnyNode = Leaf | Pattern | Claim | RootMemory


def is_withheld(node: AnyNode) -> bool:
    return isinstance(node, Inference) and node.needs_rewording
