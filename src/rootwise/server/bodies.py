"""The shapes of REST bodies and query strings, made from the contract's requests. The requests check the values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field, create_model

from rootwise.contract.arguments import Argument, arguments_of
from rootwise.contract.requests import Request
from rootwise.errors import Code

Row = TypeVar("Row")


class Problem(BaseModel):
    """`detail` is for people and may change. `code` is for programs."""

    detail: str
    code: Code


@dataclass(frozen=True)
class Page(Generic[Row]):
    """`next_offset` is null on the last page."""

    items: list[Row]
    next_offset: int | None


def page(rows: list[Row], limit: int, offset: int) -> Page[Row]:
    """`rows` holds one more than `limit` when another page follows."""
    return Page(rows[:limit], offset + limit if len(rows) > limit else None)


def sent_by_client(request: type[Request[Any]]) -> list[Argument]:
    """The arguments that travel over REST. The user travels apart, since the key may decide it."""
    return [argument for argument in arguments_of(request) if argument.kind.rest and argument.name != "user_id"]


def json_type(argument: Argument) -> Any:
    return argument.kind.rest | None if argument.default is None else argument.kind.rest


def body_model(name: str, arguments: Sequence[Argument]) -> type[BaseModel]:
    fields: dict[str, Any] = {
        a.name: (json_type(a), Field(... if a.required else a.default, description=a.help)) for a in arguments
    }
    return create_model(name, __config__=ConfigDict(extra="forbid", strict=True), **fields)
