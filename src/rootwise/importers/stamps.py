"""Reads the times that chat apps and spreadsheets write. The order of day and month is never guessed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from rootwise.contract.arguments import DateOrder
from rootwise.errors import InputError
from rootwise.importers.records import Options
from rootwise.text.dates import in_its_zone, month_number

DATE = r"(\d{1,4})[./-] ?(\d{1,2})[./-] ?(\d{1,4})\.?"
CLOCK = r"(\d{1,2})[:.](\d\d)(?:[:.](\d\d)(?:[.,]\d+)?)?(?:\s?([AaPp])\.?\s?[Mm]\.?)?"
_TIME = rf"(?:,?(?:\s+at)?[\sT]+{CLOCK})?\s*(Z|UTC|GMT|[+-]\d\d:?\d\d)?"
_NUMERIC = re.compile(DATE + _TIME)
_DAY_OR_MONTH = r"(\w+?)(?:st|nd|rd|th)?[.,]?[ -]"
_NAMED = re.compile(rf"(?:[A-Za-z]+day,? |[A-Za-z]{{3}}, )?{_DAY_OR_MONTH * 2}(\d{{4}}|\d\d){_TIME}")
_SPREADSHEET_DAYS = re.compile(r"[2-6]\d{4}([.,]\d+)?")


def find_order(stamps: Iterable[tuple[str, str]], options: Options) -> DateOrder:
    """The order that a file's dates settle. Each stamp comes with its place in the file."""
    if options.date_order:
        return options.date_order
    proof: dict[DateOrder, str] = {}
    doubtful = None
    for where, stamp in stamps:
        if (match := _NUMERIC.fullmatch(stamp.strip())) and len(match[1]) < 4:
            first, second = int(match[1]), int(match[2])
            if min(first, second) <= 12 < max(first, second) <= 31:
                proof.setdefault("dmy" if first > 12 else "mdy", f"{stamp!r} ({where})")
            elif first != second:
                doubtful = doubtful or f"{stamp!r} ({where})"
    if len(proof) > 1 or (doubtful and not proof):
        problem = f"{' and '.join(proof.values())} disagree" if proof else f"{doubtful} could be either"
        raise InputError(f"Day first or month first? {problem}. Say which: dmy or mdy.", code="date_order_needed")
    return next(iter(proof), "dmy")


def read_stamp(stamp: str, order: DateOrder) -> datetime:
    """A time with no zone is taken as UTC."""
    stamp = " ".join(stamp.split())
    if _SPREADSHEET_DAYS.fullmatch(stamp):
        return datetime(1899, 12, 30, tzinfo=UTC) + timedelta(seconds=round(float(stamp.replace(",", ".")) * 86_400))
    with suppress(InputError):
        return in_its_zone(stamp)
    with suppress(ValueError):
        if match := _NUMERIC.fullmatch(stamp):
            parts = dict(zip("ymd" if len(match[1]) == 4 else order, map(int, match.groups()[:3]), strict=True))
            return _moment(parts["y"], parts["m"], parts["d"], *match.groups()[3:])
        if match := _NAMED.fullmatch(stamp):
            day, month = sorted(match.groups()[:2])
            return _moment(int(match[3]), month_number(month), int(day), *match.groups()[3:])
    manner = f" as {order}" if _NUMERIC.match(stamp) else ""
    raise InputError(f"{stamp!r:.60} is not a time that can be read{manner}")


def _moment(year: int, month: int, day: int, *clock: str | None) -> datetime:
    hour, minute, second, half, zone = clock
    hours = int(hour or 0)
    if half:
        hours = hours % 12 + (12 if half.lower() == "p" else 0)
    naive = datetime(
        year + 2000 if year < 100 else year, month, day, hours, int(minute or 0), int(second or 0), tzinfo=UTC
    )
    return in_its_zone(naive.isoformat()[:19] + zone) if zone and zone[0] in "+-" else naive
