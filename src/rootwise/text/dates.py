"""Reads times given as arguments, and the dates that English text mentions."""

import re
from datetime import UTC, date, datetime, timedelta, timezone
from typing import Literal

from rootwise.errors import InputError
from rootwise.records import Period

Time = datetime | date | str | int | float
# Which occurrence is meant by a date with no year, or a weekday with no week.
Tense = Literal["past", "future", "nearest"]

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = _MONTH_NAMES.split()
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
CALENDAR_WORDS = " ".join([*_MONTHS, *_WEEKDAYS, *(name[:3] for name in _MONTHS)])
_COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "a couple of": 2, "three": 3, "a few": 3, "four": 4, "five": 5}
_COUNTS |= {"six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10, "eleven": 11, "twelve": 12}
_UNIT_DAYS = {"day": 1, "week": 7, "weekend": 7, "month": 30, "year": 365}
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS) + "|sept"
_LENGTH = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) (?P<unit>day|week|month|year)s?"
_NEAR_DAYS = {"yesterday": -1, "last night": -1, "today": 0, "tonight": 0, "tomorrow": 1}
_YEAR = r"(?:19|20)\d\d"
_MENTION = re.compile(
    rf"\b(?:(?P<iso>{_YEAR}-\d\d-\d\d)|(?P<in>in )?{_LENGTH}(?(in)| ago)|(?P<near>{'|'.join(_NEAR_DAYS)})"
    rf"|(?P<which>last|this|next|on(?= \w+day\b)) (?P<named>weekend|week|month|year|{'|'.join(_WEEKDAYS)})"
    rf"|(?:(?P<before>\d\d?)(?:st|nd|rd|th)? (?:of )?)?(?P<month>{_MONTH})\b"
    rf"(?: (?P<after>\d\d?)(?:st|nd|rd|th)?\b)?(?:,? ?(?P<year>{_YEAR}))?"
    rf"|(?<=\b(?:in|of) )(?P<whole_year>{_YEAR}))\b"
)
_BEFORE_MONTH = ("in ", "of ", "last ", "during ", "early ", "late ", "mid-", "next ", "until ", "since ")
_LOOKS_AHEAD = re.compile(
    r"\b(?:will|won['’]t|going to|gonna|due|booked|scheduled|upcoming|until|next)\b|['’]ll\b"
    r"|(?:^|\b(?:am|is|are|im) |['’](?:m|re) )\w{2,}ing\b"
)
_TENSE_AFTER: dict[str, Tense] = {"last": "past", "since": "past", "next": "future", "until": "future"}
_DURATION = re.compile(rf"\b(?:for|next|another) (?:about |the next )?{_LENGTH}\b")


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


def iso_period(text: str) -> Period | None:
    """The year, month or day that is written as YYYY, YYYY-MM or YYYY-MM-DD."""
    try:
        start = to_utc(text + "-01-01"[len(text) - 4 :]) if len(text) in (4, 7, 10) else None
    except InputError:
        return None
    if start is None:
        return None
    return {4: _year(start.year), 7: _month(start.year, start.month), 10: _days(start)}[len(text)]


def iso_name(period: Period) -> str:
    """A whole year or month as such, and any other period by its last day."""
    for name in (f"{period.start:%Y}", f"{period.start:%Y-%m}"):
        if iso_period(name) == period:
            return name
    return f"{max(period.start, period.end - timedelta(microseconds=1)):%Y-%m-%d}"


def looks_ahead(text: str) -> bool:
    """Whether the text is worded as being about the future."""
    return bool(_LOOKS_AHEAD.search(text.lower()))


def tells_a_beginning(text: str) -> bool:
    """Whether the time in a text is when something began that still holds."""
    return "since" in text.lower()


def day(moment: datetime) -> str:
    return f"{moment.day} {_MONTHS[moment.month - 1][:3].title()} {moment.year}"


def month_number(name: str) -> int:
    """Raises ValueError unless the name starts like an English month's."""
    return [month[:3] for month in _MONTHS].index(name[:3].lower()) + 1


def mentioned_period(text: str, said: datetime, tense: Tense = "past") -> Period | None:
    """The first day, week, month or year that the text names, with relative ones counted from `said`."""
    lowered = text.lower()
    today = said.replace(hour=0, minute=0, second=0, microsecond=0)
    for match in _MENTION.finditer(lowered):
        # "May" and "march" are also verbs and names, so a bare month needs a preposition.
        if match["month"] == match[0] and not lowered.endswith(_BEFORE_MONTH, 0, match.start()):
            continue
        # "I ran it in two days" tells how long, not when.
        if match["in"] and tense == "past":
            continue
        leaning = lowered[: match.start()].rstrip().rpartition(" ")[2]
        try:
            return _period(match, today, _TENSE_AFTER.get(leaning, tense))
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


def _period(match: re.Match[str], today: datetime, tense: Tense) -> Period:
    if match["iso"]:
        return _days(to_utc(match["iso"]))
    if match["unit"]:
        unit = _UNIT_DAYS[match["unit"]]
        middle = today + _length(match) if match["in"] else today - _length(match)
        return _days(middle - timedelta(unit // 2), unit)
    if match["near"]:
        return _days(today + timedelta(_NEAR_DAYS[match["near"]]))
    if match["named"]:
        return _named(match["which"], match["named"], today, tense)
    if match["whole_year"]:
        return _year(int(match["whole_year"]))
    month, number = month_number(match["month"]), match["before"] or match["after"]

    def in_year(year: int) -> Period:
        return _days(_month(year, month).start + timedelta(int(number) - 1)) if number else _month(year, month)

    if number and not 1 <= int(number) <= 31:
        raise ValueError("no month has that day")
    if match["year"]:
        return in_year(int(match["year"]))
    return _occurrence([in_year(today.year + step) for step in (-1, 0, 1)], today, tense)


def _occurrence(periods: list[Period], today: datetime, tense: Tense) -> Period:
    """Of some periods in order, the last that has begun, the first that is not over, or the nearest."""
    if tense == "past":
        return [period for period in periods if period.start <= today][-1]
    if tense == "future":
        return next(period for period in periods if period.end > today)
    return min(periods, key=lambda period: max(period.start - today, today - period.end))


def _named(which: str, name: str, today: datetime, tense: Tense) -> Period:
    step = {"last": -1, "next": 1}.get(which, 0)
    monday = today - timedelta(today.weekday())
    if name == "year":
        return _year(today.year + step)
    if name == "month":
        year, month = divmod(12 * today.year + today.month - 1 + step, 12)
        return _month(year, month + 1)
    if name == "week":
        return _days(monday + timedelta(7 * step), 7)
    if name == "weekend":
        return _days(monday + timedelta(5 + 7 * step), 2)
    weekdays = [_days(monday + timedelta(_WEEKDAYS.index(name) + 7 * week)) for week in (-1, 0, 1)]
    if which == "last":
        return _occurrence(weekdays, today - timedelta(1), "past")
    # People disagree on "next Tuesday". Next week's is the later reading, so a plan is never ended early.
    return _occurrence(weekdays, today, tense) if which == "on" else weekdays[1 + step]
