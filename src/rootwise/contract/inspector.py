"""What only the inspector's page asks. None of it is public, so it may change with the page."""

from dataclasses import dataclass
from typing import Annotated, Any

from rootwise.contract import inspector_results as results
from rootwise.contract.arguments import Id, Kind, Offset, OptionalId, Switch, one_of
from rootwise.contract.requests import AtATime, Request
from rootwise.errors import InputError
from rootwise.records import Area
from rootwise.results import Receipt

_MOST_IDS = 100


def _some_ids(value: object, name: str) -> list[str]:
    if not isinstance(value, list) or len(value) > _MOST_IDS or not all(isinstance(id_, str) for id_ in value):
        raise InputError(f"{name} must be a list of at most {_MOST_IDS} ids.")
    return value


_Words = Annotated[OptionalId, "Only what has all of these words, in any order."]
_Offset = Annotated[Offset, "How many to skip."]


@dataclass(frozen=True, kw_only=True)
class GetOverview(AtATime[results.Overview]):
    route = "GET /overview"


@dataclass(frozen=True, kw_only=True)
class ListPaths(Request[results.Some[results.Path]]):
    route = "GET /tree"

    offset: _Offset = 0


@dataclass(frozen=True, kw_only=True)
class ListRoots(Request[list[results.Root]]):
    route = "GET /roots"


@dataclass(frozen=True, kw_only=True)
class ListFacts(Request[results.Some[results.Card]]):
    route = "POST /facts"

    words: _Words = None
    area: Annotated[Area | None, one_of(Area), "Only this life area."] = None
    person: Annotated[OptionalId, "Only of the person with this name, or else this relation."] = None
    instructions: Annotated[Switch, "Only standing instructions."] = False
    past: Annotated[Switch, "Those that no longer hold, in place of those that do."] = False
    offset: _Offset = 0


@dataclass(frozen=True, kw_only=True)
class GetCards(Request[list[results.Card]]):
    route = "POST /cards"

    ids: Annotated[list[str], Kind(_some_ids, list[str], None), "Nodes and messages. Unknown ones are passed over."]


@dataclass(frozen=True, kw_only=True)
class GetDetail(Request[results.Detail]):
    route = "GET /detail"

    id: Annotated[Id, "A node or a message."]


@dataclass(frozen=True, kw_only=True)
class FindConversations(Request[results.Some[results.Found]]):
    route = "POST /conversations"

    words: _Words = None
    offset: _Offset = 0


@dataclass(frozen=True, kw_only=True)
class GetConversation(Request[results.Conversation]):
    route = "GET /conversation"

    id: Annotated[Id, "Any of its messages."]
    page: Annotated[Offset, "Counted from 1. Default: the one that holds the message."] = 0


@dataclass(frozen=True, kw_only=True)
class ListImports(Request[list[results.PastImport]]):
    route = "GET /imports"


@dataclass(frozen=True, kw_only=True)
class Reinstate(Request[Receipt]):
    route = "POST /reinstate"

    id: Annotated[Id, "A fact that was superseded, and is still true."]


REQUESTS: tuple[type[Request[Any]], ...] = (
    GetOverview,
    ListPaths,
    ListRoots,
    ListFacts,
    GetCards,
    GetDetail,
    FindConversations,
    GetConversation,
    ListImports,
    Reinstate,
)
