"""Reads the days, weeks, months and years that English text mentions, and names them."""

import re
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from rootwise.errors import InputError
from rootwise.records import Period
from rootwise.text.dates import MONTHS, WEEKDAYS, day, month_number, to_utc

# Which occurrence is meant by a date with no year, or a weekday with no week.
Tense = Literal["past", "future", "nearest"]

_COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "a couple of": 2, "three": 3, "a few": 3, "four": 4, "five": 5}
_COUNTS |= {"six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10, "eleven": 11, "twelve": 12}
_UNIT_DAYS = {"day": 1, "week": 7, "weekend": 7, "month": 30, "year": 365}
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS) + "|sept"
_WEEKDAY = "|".join(WEEKDAYS)
_LENGTH = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) (?P<unit>day|week|weekend|month|year)s?"
_NEAR_DAYS = {"day before yesterday": -2, "yesterday": -1, "last night": -1, "today": 0, "tonight": 0}
_NEAR_DAYS |= {"day after tomorrow": 2, "tomorrow": 1, "week today": 7, "week tomorrow": 8, "in a fortnight": 14}
_YEAR = r"(?:19|20)\d\d"
_MENTION = re.compile(
    rf"\b(?:(?P<iso>{_YEAR}-\d\d-\d\d)|(?P<in>in )?{_LENGTH}(?(in)| ago)|(?P<near>{'|'.join(_NEAR_DAYS)})"
    rf"|(?:(?P<of_week>{_WEEKDAY}) (?:of )?)?(?P<which>last|this|next) (?:coming )?"
    rf"(?P<named>weekend|week|month|year|{_WEEKDAY})(?: on (?P<in_week>{_WEEKDAY}))?"
    rf"|(?:(?P<before>\d\d?)(?:st|nd|rd|th)? (?:of )?)?(?P<month>{_MONTH})\b"
    rf"(?: (?P<after>\d\d?)(?:st|nd|rd|th)?\b)?(?:,? ?(?P<year>{_YEAR}))?"
    r"|(?:on|by|is|until|for|day) the (?P<ordinal>\d\d?)(?:st|nd|rd|th)\b(?! (?:of|floor|time|grade|birthday|century))"
    rf"|(?<!every )(?<!each )(?<!other )(?<!\ba )(?P<weekday>{_WEEKDAY})"
    rf"(?!,? (?:the )?(?:\d\d?\b|\d+[snrt]|(?:{_MONTH})\b))"
    rf"|(?<=\b(?:in|of) )(?P<whole_year>{_YEAR}))\b"
)
_BEFORE_MONTH = re.compile(r"\b(?:(?:in|of|last|during|early|late|next|until|since|this|for) |mid-)$")
_LOOKS_AHEAD = re.compile(
    r"\b(?:will|won['’]t|going to|gonna|due|booked|scheduled|planned|upcoming|until|next)\b|['’]ll\b"
    r"|(?:^|\b(?:am|is|are|im) |['’](?:m|re) )\w{2,}ing\b"
)
_LOOKS_BACK = re.compile(
    r"\b(?:was|were|did|had|been|went|got|came|saw|met|took|made|bought|began|left|ran|won|lost|\w{2,}[^e\W]ed)\b"
)
# "It was postponed from May to June" is in the past tense, yet the day that counts is the new one, which lies ahead.
_MOVED = r"\b(?:moved|pushed|postponed|delayed|rescheduled|shifted|put (?:back|off)|brought forward)(?: \w+){0,3}?"
_MOVED_FROM, _MOVED_TO = re.compile(rf"({_MOVED}) from [\w ]{{3,20}}?(?= to )"), re.compile(rf"{_MOVED} to (?:the )?$")
_SENTENCE_END = re.compile(r"[.!?\n] ")
_TENSE_AFTER: dict[str, Tense] = {"last": "past", "since": "past", "next": "future", "until": "future"}
_DURATION = re.compile(rf"\b(?:for|next|another) (?:about |the next )?{_LENGTH}\b")
# "I signed up for 19 June" is in the past tense, yet a day this near is meant, and not the one of last year.
_SURELY_AHEAD = timedelta(45)


class Mention(NamedTuple):
    """`relative` says that the words, such as "next Tuesday", mean nothing without the day on which they were said."""

    period: Period
    relative: bool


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


def period_name(period: Period, said: datetime) -> str:
    """As briefly as a reader who knows when it was said can follow."""
    last = period.end - timedelta(microseconds=1)
    middle = period.start + (period.end - period.start) / 2
    if period.precision == "year":
        return str(middle.year)
    if period.precision == "month":
        return day(middle).partition(" ")[2]
    first, final = (day(end).removesuffix(f" {said.year}") for end in (period.start, last))
    if first == final:
        return final
    return f"{period.start.day if period.start.month == last.month else first}-{final}"


def looks_ahead(text: str) -> bool:
    """Whether the text is worded as being about the future."""
    return bool(_LOOKS_AHEAD.search(text.lower()))


def tense_of(text: str) -> Tense:
    if _LOOKS_BACK.search(text.lower()):
        return "nearest" if looks_ahead(text) else "past"
    return "future" if looks_ahead(text) else "nearest"


def tells_a_beginning(text: str) -> bool:
    """Whether the time in a text is when something began that still holds."""
    return "since" in text.lower()


def mentioned_period(text: str, said: datetime, tense: Tense | None = None) -> Period | None:
    found = first_mention(text, said, tense)
    return found.period if found else None


def first_mention(text: str, said: datetime, tense: Tense | None = None) -> Mention | None:
    """The first time that the text names, counted from `said`. Unless it is given, its own sentence sets the tense."""
    lowered = _MOVED_FROM.sub(r"\1", text.lower())
    today = said.replace(hour=0, minute=0, second=0, microsecond=0)
    for match in _MENTION.finditer(lowered):
        before, after = lowered[: match.start()], lowered[match.start() :]
        moved = _MOVED_TO.search(before[-80:]) and not lowered.startswith(("'s", "’s"), match.end())
        # "May" and "march" are also verbs and names, so a bare month needs a preposition.
        if match["month"] == match[0] and not (moved or _BEFORE_MONTH.search(before[-12:])):
            continue
        sentence = _SENTENCE_END.split(before)[-1] + _SENTENCE_END.split(after)[0]
        own = "future" if moved else tense or tense_of(sentence)
        # "I ran it in two days" tells how long, not when.
        if match["in"] and own == "past":
            continue
        try:
            period = _period(match, today, _TENSE_AFTER.get(before.rstrip().rpartition(" ")[2], own))
        except (ValueError, OverflowError, IndexError):
            continue
        return Mention(period, not (match["iso"] or match["month"] or match["whole_year"]))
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
    """The month may lie outside 1 to 12."""
    start, end = (divmod(12 * year + month - 1 + step, 12) for step in (0, 1))
    return Period(*(datetime(own_year, index + 1, 1, tzinfo=UTC) for own_year, index in (start, end)))


def _year(year: int) -> Period:
    return Period(_month(year, 1).start, _month(year, 12).end)


def _day_in(month: Period, number: str) -> Period:
    if not 1 <= int(number) <= 31:
        raise ValueError("no month has that day")
    return _days(month.start + timedelta(int(number) - 1))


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
        weekday = match["named"] == "week" and (match["of_week"] or match["in_week"])
        named = _named(match["which"], match["named"], today, tense)
        return _days(named.start + timedelta(WEEKDAYS.index(weekday))) if weekday else named
    if match["weekday"]:
        return _named("on", match["weekday"], today, "future" if tense == "nearest" else tense)
    if match["ordinal"]:
        days = [_day_in(_month(today.year, today.month + step), match["ordinal"]) for step in (-1, 0, 1)]
        return _occurrence(days, today, "future" if tense == "nearest" else tense)
    if match["whole_year"]:
        return _year(int(match["whole_year"]))
    return _in_a_month(match, today, tense)


def _in_a_month(match: re.Match[str], today: datetime, tense: Tense) -> Period:
    number = match["before"] or match["after"]
    years = [int(match["year"])] if match["year"] else [today.year + step for step in (-1, 0, 1)]
    months = [_month(year, month_number(match["month"])) for year in years]
    periods = [_day_in(month, number) for month in months] if number else months
    if match["year"]:
        return periods[0]
    soon = [period for period in periods if number and today < period.start < today + _SURELY_AHEAD]
    return soon[0] if soon else _occurrence(periods, today, tense)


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
        return _month(today.year, today.month + step)
    if name == "week":
        return _days(monday + timedelta(7 * step), 7)
    if name == "weekend":
        return _days(monday + timedelta(5 + 7 * step), 2)
    weekdays = [_days(monday + timedelta(WEEKDAYS.index(name) + 7 * week)) for week in (-1, 0, 1)]
    if which == "last":
        return _occurrence(weekdays, today - timedelta(1), "past")
    # People disagree on "next Tuesday". Next week's is the later reading, so a plan is never ended early.
    if which == "next":
        return weekdays[2]
    return _occurrence(weekdays, today, "future" if tense == "nearest" else tense)
