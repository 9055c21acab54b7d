"""How a request declares an argument: as a dataclass field, annotated with its `Kind` and a sentence of help."""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import MISSING, dataclass, fields
from functools import cache, partial
from typing import Annotated, Any, Literal, get_args

from rootwise.contract import values
from rootwise.contract.messages import Messages
from rootwise.results import Progress
from rootwise.text.dates import Time, in_its_zone

Check = Callable[[Any, str], object]


@dataclass(frozen=True)
class Kind:
    """A sort of value. `check` raises `InputError` or returns the value to use.

    `rest` and `cli` are its types on those surfaces, or None where it is not offered.
    """

    check: Check | None
    rest: Any
    cli: Any


@dataclass(frozen=True)
class Option:
    """An argument's flag on the command line, where that is not its name. None leaves it out."""

    flag: str | None


@dataclass(frozen=True)
class Argument:
    name: str
    kind: Kind
    help: str
    # `MISSING` if it must be given.
    default: Any
    positional: bool
    flag: str | None

    @property
    def required(self) -> bool:
        return self.default is MISSING


def arguments_of(request: Any) -> tuple[Argument, ...]:
    """The arguments of a request class, the positional ones first."""
    return _arguments_of(request)


def sent_by_client(request: Any) -> list[Argument]:
    """The arguments that travel over REST. The user travels apart, since the key may decide it."""
    return [argument for argument in arguments_of(request) if argument.kind.rest and argument.name != "user_id"]


@cache
def _arguments_of(request: Any) -> tuple[Argument, ...]:
    found = []
    for field in sorted(fields(request), key=lambda field: field.kw_only is True):
        notes = {type(note): note for note in get_args(field.type)[1:]}
        flag = notes[Option].flag if Option in notes else f"--{field.name.replace('_', '-')}"
        found.append(Argument(field.name, notes[Kind], notes[str], field.default, not field.kw_only, flag))
    return tuple(found)


def one_of(options: Any) -> Kind:
    """The kind for a `Literal` of strings."""
    return Kind(partial(values.choice, options=get_args(options)), options, options)


_JSON_OBJECT = dict[str, Any]
_TURNS = str | _JSON_OBJECT | list[str | _JSON_OBJECT]

Id = Annotated[str, Kind(values.identifier, str, str)]
OptionalId = Annotated[str | None, Kind(values.identifier, str, str)]
Budget = Annotated[int, Kind(values.whole_number, int, int)]
Offset = Annotated[int, Kind(partial(values.whole_number, least=0), int, int)]
Limit = Annotated[int | None, Kind(partial(values.whole_number, least=0), int, int)]
Seconds = Annotated[float | None, Kind(values.seconds, float, float)]
Switch = Annotated[bool, Kind(values.switch, bool, bool)]
Moment = Annotated[Time | None, Kind(in_its_zone, str | float, str)]
LastMoment = Annotated[Time | None, Kind(values.last_moment, str | float, str)]
JsonObject = Annotated[Mapping[str, Any] | None, Kind(values.json_object, _JSON_OBJECT, dict)]
Areas = Annotated[Collection[str] | None, Kind(values.life_areas, list[str], list[str])]
Correction = Annotated[str, Kind(values.correction, str, str)]
# The limits on messages are a store's settings, so the use case checks these.
Turns = Annotated[Messages, Kind(None, _TURNS, str)]
FilePath = Annotated[str | os.PathLike[str], Kind(values.file_path, None, None)]
Reporter = Annotated[Progress | None, Kind(None, None, None)]
NodeLevel = Literal["leaf", "pattern", "claim", "root_memory"]
DateOrder = Literal["dmy", "mdy", "ymd"]
