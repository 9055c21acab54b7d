"""Reads the times that are given as arguments, and names days and months."""

import re
from datetime import UTC, date, datetime, timedelta, timezone

from rootwise.errors import InputError

Time = datetime | date | str | int | float

_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = _MONTH_NAMES.split()
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
CALENDAR_WORDS = " ".join([*MONTHS, *WEEKDAYS, *(name[:3] for name in MONTHS)])


def to_utc(value: object, name: str = "at") -> datetime:
    """Read a datetime (naive means UTC), a date, an ISO 8601 string, or an epoch in seconds or milliseconds."""
    try:
        moment = value
        if isinstance(moment, str):
            epoch = re.fullmatch(r"\d{9,13}(\.\d+)?", moment.strip())
            moment = float(moment) if epoch else datetime.fromisoformat(moment.strip())
        if isinstance(moment, int | float) and not isinstance(moment, bool):
            moment = datetime.fromtimestamp(moment / 1000 if abs(moment) > 1e11 else moment, UTC)
        if isinstance(moment, date) and not isinstance(moment, datetime):
            moment = datetime(moment.year, moment.month, moment.day, tzinfo=UTC)
        if isinstance(moment, datetime) and 1000 <= moment.year <= 9000:
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError):
        pass
    raise InputError(f"{name} must be a datetime, an epoch or ISO 8601 like 2025-03-14, not {value!r:.60}.")


def utc_offset(value: object) -> int:
    """The minutes by which a time that `to_utc` accepts says that its clock is ahead of UTC."""
    try:
        moment = datetime.fromisoformat(value.strip()) if isinstance(value, str) else value
    except ValueError:
        return 0
    offset = moment.utcoffset() if isinstance(moment, datetime) else None
    return offset // timedelta(minutes=1) if offset else 0


def in_its_zone(value: object, name: str = "at") -> datetime:
    """Like `to_utc`, but keeping any offset that the value gives."""
    return to_utc(value, name).astimezone(timezone(timedelta(minutes=utc_offset(value))))


def day(moment: datetime) -> str:
    return f"{moment.day} {MONTHS[moment.month - 1][:3].title()} {moment.year}"


def month_number(name: str) -> int:
    """Raises ValueError unless the name starts like an English month's."""
    return [month[:3] for month in MONTHS].index(name[:3].lower()) + 1
