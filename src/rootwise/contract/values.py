"""Checks the plain values that callers pass. Each function takes a value and the name by which to refer to it."""

import json
import os
from collections.abc import Mapping
from datetime import date, datetime, time
from typing import Any

from rootwise.contract.json_shape import check_shape
from rootwise.errors import InputError
from rootwise.records import AREAS
from rootwise.text.dates import to_utc
from rootwise.text.safety import storable

MAX_ID_CHARS = 256
MAX_METADATA_CHARS = 16_000
MAX_CORRECTION_CHARS = 2_000


def last_moment(value: object, name: str) -> datetime | None:
    """A bare date takes in its whole day."""
    end = moment(value, name)
    bare = type(value) is date or (isinstance(value, str) and len(value) == 10 and "-" in value)
    return datetime.combine(end, time.max, end.tzinfo) if end and bare else end


def life_areas(value: object, name: str) -> tuple[str, ...]:
    areas = value if isinstance(value, list | tuple | set | frozenset) else [value]
    return tuple(choice(area, "A life area", AREAS) for area in areas) if value else ()


def switch(value: object, name: str) -> bool:
    """Text such as "false" would count as true."""
    if value is not None and not isinstance(value, int):
        raise InputError(f"{name} must be True or False, not {value!r:.60}.")
    return bool(value)


def seconds(value: object, name: str) -> float:
    if not (isinstance(value, int | float) and value > 0):
        raise InputError(f"{name} must be a number of seconds above zero, not {value!r:.60}.")
    return value


def file_path(value: object, name: str) -> str | os.PathLike[str]:
    if not isinstance(value, str | os.PathLike) or not str(value):
        raise InputError(f"{name} must name a file or a folder, not {value!r:.60}.")
    return value


def correction(value: object, name: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError("A correction must be text that is not blank. To remove a node, forget it.")
    if len(value) > MAX_CORRECTION_CHARS:
        problem = f"The correction has {len(value):,} characters. The limit is {MAX_CORRECTION_CHARS:,}."
        raise InputError(problem, code="too_large")
    return storable(value.strip())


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
        raise InputError(f"{name} has {len(value):,} characters. The limit is {MAX_ID_CHARS}.", code="too_large")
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
        raise InputError(
            f"{name} takes {len(encoded):,} characters as JSON. The limit is {MAX_METADATA_CHARS:,}.", code="too_large"
        )
    try:
        check_shape(encoded.encode(errors="replace"), MAX_METADATA_CHARS)
    except InputError as error:
        raise InputError(f"{name}: {error}", code=error.code) from None
    return dict(json.loads(storable(encoded)))
