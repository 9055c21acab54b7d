"""The one shape that every data set is read into."""

from dataclasses import dataclass, field
from datetime import datetime

CORRECT = "Correct"


@dataclass(frozen=True)
class Turn:
    id: str
    role: str
    content: str
    at: datetime
    session: str
    name: str | None = None
    origin: str | None = None

    @property
    def speaker(self) -> str:
        """What goes before its text in a flat context. The unnamed user needs no label."""
        return f"{self.name or self.role}: " if self.name or self.role != "user" else ""


@dataclass(frozen=True)
class Gold:
    """One piece of evidence, in any of these turns. With no `text`, showing part of one of them is enough."""

    turns: frozenset[str]
    text: str | None = None

    @classmethod
    def of(cls, turn: Turn) -> "Gold":
        return cls(frozenset([turn.id]), turn.content)


@dataclass(frozen=True)
class Question:
    """`options` are by kind, with the right one under `CORRECT`. It is asked `after` so many turns, or after all."""

    id: str
    query: str
    at: datetime
    group: str
    gold: tuple[Gold, ...] = ()
    answer: str | None = None
    options: dict[str, str] = field(default_factory=dict)
    after: int | None = None
    # A benchmark's own rule for marking a reply right or wrong, in place of our graded scale.
    rule: str | None = None


@dataclass(frozen=True)
class History:
    user_id: str
    turns: list[Turn]
    questions: list[Question]
