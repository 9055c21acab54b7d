"""The shapes of requests and pages. `Memory` checks the values."""

from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field

Row = TypeVar("Row")
Time = Annotated[str | float | None, Field(description="ISO 8601, or an epoch.")]
Messages = str | dict[str, Any] | list[str | dict[str, Any]]
Budget = Annotated[int, Field(ge=1, le=1_000_000)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Add(Body):
    messages: Messages
    session_id: str | None = None
    at: Time = None
    metadata: dict[str, Any] | None = None
    wait: bool = True


class Narrowed(Body):
    now: Time = None
    since: Time = None
    until: Time = None
    where: dict[str, Any] | None = None
    exclude_session: str | None = None
    exclude_areas: list[str] | None = None


class Recall(Narrowed):
    query: Messages
    budget: Budget = 1500
    timeout: float | None = None


class Profile(Narrowed):
    budget: Budget = 500


class Ask(Body):
    query: Messages
    budget: Budget = 1500
    now: Time = None


class Consolidate(Body):
    now: Time = None


class Correct(Body):
    id: str
    text: str


class Forget(Body):
    message_id: str | None = None
    node_id: str | None = None
    session_id: str | None = None
    everything: bool = False


class Problem(BaseModel):
    detail: str


@dataclass(frozen=True)
class Page(Generic[Row]):
    """`next_offset` is null on the last page."""

    items: list[Row]
    next_offset: int | None


def page(rows: list[Row], limit: int, offset: int) -> Page[Row]:
    """`rows` holds one more than `limit` when another page follows."""
    return Page(rows[:limit], offset + limit if len(rows) > limit else None)
