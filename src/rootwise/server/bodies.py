"""The shapes of REST bodies and query strings, made from the contract's requests. The requests check the values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, SkipValidation, create_model, model_validator

from rootwise.contract.arguments import Argument
from rootwise.errors import Code

Row = TypeVar("Row")


class Problem(BaseModel):
    """`detail` is for people and may change. `code` is for programs."""

    detail: str
    code: Code
    speakers: dict[str, int] | None = None


@dataclass(frozen=True)
class Page(Generic[Row]):
    """`next_offset` is null on the last page."""

    items: list[Row]
    next_offset: int | None


def page(rows: list[Row], limit: int, offset: int) -> Page[Row]:
    """`rows` holds one more than `limit` when another page follows."""
    return Page(rows[:limit], offset + limit if len(rows) > limit else None)


def json_type(argument: Argument) -> Any:
    return argument.kind.rest | None if argument.default is None else argument.kind.rest


def body_model(name: str, arguments: Sequence[Argument]) -> type[BaseModel]:
    fields: dict[str, Any] = {
        a.name: (_checked_cheaply(a), Field(... if a.required else a.default, description=a.help)) for a in arguments
    }
    return create_model(name, __base__=_Body, **fields)


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    @model_validator(mode="before")
    @classmethod
    def _stop_at_the_first_unknown_field(cls, body: object) -> object:
        for name in body if isinstance(body, dict) else ():
            if name not in cls.model_fields:
                raise ValueError(f"unknown field {name!r:.60}. It takes {', '.join(cls.model_fields)}")
        return body


def _checked_cheaply(argument: Argument) -> Any:
    """Pydantic would make an error for each bad item of a list. The request stops at the first."""
    kind = json_type(argument)
    holds_a_list = any(get_origin(option) is list for option in get_args(kind))
    return Annotated[kind, SkipValidation] if holds_a_list else kind
