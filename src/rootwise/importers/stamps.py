"""Reads the times that chat apps, notes and spreadsheets write. The order of day and month is never guessed.

Numbers are read here by their places. Words, such as the names of months and of the halves of a day, go to dateparser.
"""

import re
import threading
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, timezone
from functools import cache, lru_cache
from typing import TYPE_CHECKING, get_args

from rootwise.contract.arguments import DateOrder
from rootwise.errors import InputError
from rootwise.importers.records import FIRST_RELEASE, Options
from rootwise.text.dates import in_its_zone

if TYPE_CHECKING:
    from dateparser.date import DateDataParser

DATE = r"(\d{1,4})[./-] ?(\d{1,2})[./-] ?(\d{1,4})\.?"
CLOCK = r"(\d{1,2})(?:[:.]| ?h ?)(\d\d)(?:[:.](\d\d)(?:[.,]\d+)?)?"
INVISIBLE = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_DATE, _CLOCK = re.compile(rf"(?<![\d:]){DATE}(?!\d)"), re.compile(rf"(?<![\d+-]){CLOCK}(?!\d)")
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])(\d\d?):?([0-5]\d)?$|(?:Z|UTC|GMT)$")
_SPREADSHEET_DAYS = re.compile(r"[2-6]\d{4}([.,]\d+)?")
_MONTH_NAME = re.compile(r"[^\W\d_]{3}|[月월]|[\u0590-\u0e7f]")
_LONGEST_STAMP = 80
_BUDDHIST_ERA, _BUDDHIST_YEARS, _YEARS = 543, range(2500, 2644), range(1900, 2101)
# Phones write these parts of the day, which dateparser lacks. Each has the hour at which its twelve hours begin.
_DAY_PARTS = {
    **dict.fromkeys(["am", "清晨", "morgens", "damanhã", "damadrugada", "delamañana", "delamadrugada"], 0),
    **dict.fromkeys(["pm", "傍晚", "abends", "datarde", "delatarde"], 12),
    **dict.fromkeys(["mittags", "delmediodía"], 6),
    **dict.fromkeys(["nachts", "danoite", "delanoche"], 18),
}
# dateparser changes its shared settings while it parses.
_PARSING = threading.Lock()


def find_order(stamps: Iterable[tuple[str, str]], options: Options) -> DateOrder:
    """The order that a file's dates settle, or else the one that was given. Each stamp comes with its place."""
    proof: dict[DateOrder, str] = {}
    doubtful, firsts, short_lasts = None, set(), set()
    for where, stamp in stamps:
        if (match := _DATE.search(_plain(stamp))) and len(match[1]) < 4 and not _is_version(match):
            first, second = int(match[1]), int(match[2])
            if min(first, second) <= 12 < max(first, second) <= 31:
                proof.setdefault("dmy" if first > 12 else "mdy", f"{stamp!r} ({where})")
            elif first != second:
                doubtful = doubtful or f"{stamp!r} ({where})"
            firsts.add(first)
            if len(match[3]) <= 2:
                short_lasts.add(match[3])
    if options.date_order:
        return next(iter(proof)) if len(proof) == 1 and options.date_order != "ymd" else options.date_order
    if len(proof) > 1 or (doubtful and not proof):
        problem = f"{' and '.join(proof.values())} disagree" if proof else f"{doubtful} could be either"
        raise InputError(f"Day first or month first? {problem}. Say which: dmy or mdy.", code="date_order_needed")
    # Years change less often than days do.
    if "dmy" in proof and len(short_lasts) > len(firsts):
        problem = f"{proof['dmy']} could be either"
        raise InputError(f"Day first or year first? {problem}. Say which: dmy or ymd.", code="date_order_needed")
    return next(iter(proof), "dmy")


def read_stamp(stamp: str, order: DateOrder) -> datetime:
    """A time with no zone is taken as UTC."""
    plain = _plain(stamp)
    with suppress(ValueError, OverflowError):
        moment = as_written(plain, order)
        match = _DATE.search(plain)
        digits = len(match[1 if order == "ymd" or len(match[1]) == 4 else 3]) if match else 4
        # Two digits that give a future year may be of the last century, or of another calendar.
        if moment.year in _YEARS and (digits == 4 or (digits == 2 and moment.year <= _this_year() + 1)):
            return moment
    manner = f" as {order}" if _DATE.match(plain) else ""
    raise InputError(f"{stamp!r:.60} is not a time that can be read{manner}")


def misread_times(stamp: str, order: DateOrder, right: datetime) -> Iterator[tuple[str, datetime]]:
    """What else an import may have taken the stamp for, after the cause."""
    plain = _plain(stamp)
    if not (match := _DATE.search(plain)):
        return
    if str(right.year + _BUDDHIST_ERA) in match.groups():
        with suppress(ValueError):
            yield FIRST_RELEASE, right.replace(year=right.year + _BUDDHIST_ERA)
    for other in get_args(DateOrder):
        with suppress(ValueError, OverflowError):
            if other != order and (wrong := as_written(plain, other)) != right:
                yield other, wrong


def _is_version(date: re.Match[str]) -> bool:
    """Such as 1.2.3, in which no number can be a year."""
    return len(date[1]) == len(date[3]) == 1


def _this_year() -> int:
    return datetime.now(UTC).year


def _plain(stamp: str) -> str:
    """With ASCII digits and single spaces, and without the marks of writing direction."""
    if not stamp.isascii():
        stamp = "".join(str(unicodedata.decimal(char, char)) for char in INVISIBLE.sub("", stamp))
    return " ".join(stamp.split())


def as_written(stamp: str, order: DateOrder) -> datetime:
    """Whether or not the year is plausible. Raises `ValueError` or `OverflowError`."""
    if len(stamp) > _LONGEST_STAMP:
        raise ValueError(stamp)
    if _SPREADSHEET_DAYS.fullmatch(stamp):
        return datetime(1899, 12, 30, tzinfo=UTC) + timedelta(seconds=round(float(stamp.replace(",", ".")) * 86_400))
    with suppress(InputError):
        return _in_common_era(in_its_zone(stamp))
    if not (match := _DATE.search(stamp)):
        # With no month's name, dateparser would choose an order for the numbers.
        if not _MONTH_NAME.search(stamp) or re.search(r"\d/\d", stamp) or len(re.findall(r"\d+", stamp)) < 2:
            raise ValueError(stamp)
        return _in_common_era(_in_words(stamp))
    parts = dict(zip("ymd" if len(match[1]) == 4 else order, map(int, match.groups()), strict=True))
    year = parts["y"] + 2000 if parts["y"] < 100 else parts["y"]
    if year in _BUDDHIST_YEARS:
        year -= _BUDDHIST_ERA
    clock = _time_of_day(f"{stamp[: match.start()]} {stamp[match.end() :]}".strip())
    return datetime.combine(datetime(year, parts["m"], parts["d"], tzinfo=UTC), clock)


def _in_common_era(moment: datetime) -> datetime:
    return moment.replace(year=moment.year - _BUDDHIST_ERA) if moment.year in _BUDDHIST_YEARS else moment


def _time_of_day(text: str) -> time:
    """What a stamp holds besides its date: a clock, a zone, and words such as "at", "p. m." or a weekday."""
    zone, hour, minute, second = UTC, 0, 0, 0
    if clock := _CLOCK.search(text):
        hour, minute, second = (int(part or 0) for part in clock.groups())
        text = f"{text[: clock.start()]} {text[clock.end() :]}".strip()
    if offset := _OFFSET.search(text):
        ahead = timedelta(hours=int(offset[2] or 0), minutes=int(offset[3] or 0))
        zone, text = timezone(-ahead if offset[1] == "-" else ahead), text[: offset.start()]
    words = " ".join(re.sub(r"[,،()]|\b(?:at|T)\b|(?<!\S)[-–](?!\S)", " ", text).split())
    if any(map(str.isdigit, words)):
        raise ValueError(text)
    if clock and (begins := _DAY_PARTS.get(re.sub(r"[ .]", "", words.lower()))) is not None:
        hour = (begins + (hour - begins) % 12) % 24 if hour <= 12 else hour
    elif words:
        told = _hour_with(words, hour)
        return time(told.hour, minute, second, tzinfo=zone if offset else told.tzinfo)
    return time(hour, minute, second, tzinfo=zone)


@lru_cache(maxsize=1024)
def _hour_with(words: str, hour: int) -> datetime:
    """dateparser is slow, and a chat has only a few such words."""
    moment = _in_words(f"2001-01-15 {words} {hour}:07")
    if (moment.month, moment.day, moment.hour % 12, moment.minute) != (1, 15, hour % 12, 7):
        raise ValueError(words)
    return moment


def _in_words(stamp: str) -> datetime:
    if (moment := _parsed(stamp)) is None:
        raise ValueError(stamp)
    return moment.replace(tzinfo=timezone(moment.utcoffset() or timedelta()))


@lru_cache(maxsize=1024)
def _parsed(stamp: str) -> datetime | None:
    # English comes first by itself, since trying every language takes seconds to load.
    with _PARSING:
        return _parser("en").get_date_data(stamp).date_obj or _parser(None).get_date_data(stamp).date_obj


@cache
def _parser(language: str | None) -> "DateDataParser":
    from dateparser.date import DateDataParser

    return DateDataParser(
        languages=[language] if language else None, settings={"PARSERS": ["absolute-time"], "STRICT_PARSING": True}
    )
