"""Reads times given as arguments, and the dates that English text mentions."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from rootwise.errors import InputError

Time = datetime | date | str | int | float

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = _MONTH_NAMES.split()
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
CALENDAR_WORDS = " ".join([*_MONTHS, *_WEEKDAYS, *(name[:3] for name in _MONTHS)])
_COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "a couple of": 2, "three": 3, "a few": 3, "four": 4, "five": 5}
_COUNTS |= {"six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10, "eleven": 11, "twelve": 12}
_UNIT_DAYS = {"day": 1, "week": 7, "weekend": 7, "month": 30, "year": 365}
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS) + "|sept"
_LENGTH = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) (?P<unit>day|week|month|year)s?"
_YEAR = r"(?:19|20)\d\d"
_MENTION = re.compile(
    rf"\b(?:(?P<iso>{_YEAR}-\d\d-\d\d)|{_LENGTH} ago|(?P<yesterday>yesterday|last night)|(?P<today>today)"
    rf"|(?P<which>last|this) (?P<named>weekend|week|month|year|{'|'.join(_WEEKDAYS)})"
    rf"|(?:(?P<before>\d\d?)(?:st|nd|rd|th)? (?:of )?)?(?P<month>{_MONTH})\b"
    rf"(?: (?P<after>\d\d?)(?:st|nd|rd|th)?\b)?(?:,? ?(?P<year>{_YEAR}))?"
    rf"|(?<=\b(?:in|of) )(?P<whole_year>{_YEAR}))\b"
)
_BEFORE_MONTH = ("in ", "of ", "last ", "during ", "early ", "late ", "mid-")
_DURATION = re.compile(rf"\b(?:for|next|another) (?:about |the next )?{_LENGTH}\b")


class Period(NamedTuple):
    start: datetime
    end: datetime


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


def day(moment: datetime) -> str:
    return f"{moment.day} {_MONTHS[moment.month - 1][:3].title()} {moment.year}"


def month_number(name: str) -> int:
    """Raises ValueError unless the name starts like an English month's."""
    return [month[:3] for month in _MONTHS].index(name[:3].lower()) + 1


def mentioned_period(text: str, said: datetime) -> Period | None:
    """The first day, week, month or year that the text names, with relative ones counted from `said`."""
    lowered = text.lower()
    today = said.replace(hour=0, minute=0, second=0, microsecond=0)
    for match in _MENTION.finditer(lowered):
        # "May" and "march" are also verbs and names, so a bare month needs a preposition.
        if match["month"] == match[0] and not lowered.endswith(_BEFORE_MONTH, 0, match.start()):
            continue
        try:
            return _period(match, today)
        except (ValueError, OverflowError):
            continue
    return None


def stated_duration(text: str) -> timedelta | None:
    """How long the text says that something will last, as in "for six weeks"."""
    match = _DURATION.search(text.lower())
    return _length(match) if match else None


def _length(match: re.Match[str]) -> timedelta:
    return timedelta((_COUNTS.get(match["count"]) or int(match["count"])) * _UNIT_DAYS[match["unit"]])


def _days(start: datetime, count: float = 1) -> Period:
    return Period(start, start + timedelta(count))


def _month(year: int, month: int) -> Period:
    return Period(datetime(year, month, 1, tzinfo=UTC), datetime(year + month // 12, month % 12 + 1, 1, tzinfo=UTC))


def _year(year: int) -> Period:
    return Period(_month(year, 1).start, _month(year, 12).end)


def _period(match: re.Match[str], today: datetime) -> Period:
    if match["iso"]:
        return _days(to_utc(match["iso"]))
    if match["unit"]:
        unit = _UNIT_DAYS[match["unit"]]
        return _days(today - _length(match) - timedelta(unit // 2), unit)
    if match["yesterday"] or match["today"]:
        return _days(today - timedelta(bool(match["yesterday"])))
    if match["named"]:
        return _calendar_unit(match["named"], today, back=match["which"] == "last")
    if match["whole_year"]:
        return _year(int(match["whole_year"]))
    month = month_number(match["month"])
    whole = _month(int(match["year"] or today.year - (month > today.month)), month)
    number = match["before"] or match["after"]
    return _days(whole.start.replace(day=int(number))) if number else whole


def _calendar_unit(name: str, today: datetime, back: bool) -> Period:
    monday = today - timedelta(today.weekday())
    if name == "year":
        return _year(today.year - back)
    if name == "month":
        inside = today.replace(day=1) - timedelta(back)
        return _month(inside.year, inside.month)
    if name == "week":
        return _days(monday - timedelta(7 * back), 7)
    if name == "weekend":
        return _days(monday + timedelta(5 - 7 * back), 2)
    named = monday + timedelta(_WEEKDAYS.index(name))
    return _days(named - timedelta(7 * (back and named >= today)))
