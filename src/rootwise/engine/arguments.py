"""Checks the plain arguments that callers pass."""

import json
from collections.abc import Collection, Mapping
from datetime import date, datetime, time
from typing import Any, TypedDict

from rootwise.errors import InputError
from rootwise.recall.scope import Scope
from rootwise.records import AREAS
from rootwise.text.dates import Time, to_utc
from rootwise.text.safety import storable

MAX_ID_CHARS = 256
MAX_METADATA_CHARS = 16_000


class Narrowing(TypedDict, total=False):
    """Keeps a context to messages in a time range or with given metadata, and leaves out a session or life areas."""

    since: Time | None
    until: Time | None
    where: Mapping[str, Any] | None
    exclude_session: str | None
    exclude_areas: Collection[str] | None


def scope(given: Narrowing) -> Scope:
    if unknown := given.keys() - Narrowing.__annotations__.keys():
        raise InputError(f"Unknown keyword {min(unknown)!r}. To narrow, use {', '.join(Narrowing.__annotations__)}.")
    areas: Any = given.get("exclude_areas") or ()
    areas = areas if isinstance(areas, list | tuple | set | frozenset) else [areas]
    return Scope(
        since=moment(given.get("since"), "since"),
        until=_end_of(given.get("until")),
        where=json_object(given.get("where"), "where"),
        exclude_session=optional_identifier(given.get("exclude_session"), "exclude_session"),
        exclude_areas=frozenset(choice(area, "A life area", AREAS) for area in areas),
    )


def _end_of(until: Time | None) -> datetime | None:
    """A bare date takes in its whole day."""
    end = moment(until, "until")
    bare = type(until) is date or (isinstance(until, str) and len(until) == 10 and "-" in until)
    return datetime.combine(end, time.max, end.tzinfo) if end and bare else end


def moment(value: object, name: str) -> datetime | None:
    return None if value is None else to_utc(value, name)


def choice(value: object, name: str, options: tuple[str, ...]) -> str:
    if value not in options:
        raise InputError(f"{name} must be one of {', '.join(options)}, not {value!r:.60}.")
    return str(value)


def identifier(value: object, name: str) -> str:
    if isinstance(value, int) and not isinstance(value, bool):
        value = str(value)
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{name} must be a string that is not blank, not {value!r:.60}.")
    if len(value) > MAX_ID_CHARS:
        raise InputError(f"{name} has {len(value):,} characters. The limit is {MAX_ID_CHARS}.")
    if storable(value) != value:
        raise InputError(f"{name} holds a NUL or a lone surrogate.")
    return value


def optional_identifier(value: object, name: str) -> str | None:
    return None if value is None else identifier(value, name)


def whole_number(value: object, name: str, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < least:
        raise InputError(f"{name} must be a whole number, at least {least}, not {value!r:.60}.")
    # The most that both databases take as a limit or an offset.
    return min(value, 2**31 - 1)


def json_object(value: object, name: str) -> dict[str, Any]:
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must be a mapping, not {type(value).__name__}.")
    try:
        encoded = json.dumps(dict(value), allow_nan=False, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{name} must hold only JSON values: {error}.") from error
    if len(encoded) > MAX_METADATA_CHARS:
        raise InputError(f"{name} takes {len(encoded):,} characters as JSON. The limit is {MAX_METADATA_CHARS:,}.")
    return dict(json.loads(storable(encoded)))
