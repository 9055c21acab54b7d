"""How rootwise 0.1 read files that are read better now. Importing such a file again takes that reading back."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from rootwise.errors import InputError
from rootwise.importers.files import File
from rootwise.importers.paragraphs import paragraphs
from rootwise.importers.records import FIRST_RELEASE, Entry, Misreading, Options
from rootwise.importers.stamps import DATE, as_written, find_order
from rootwise.text.dates import MONTHS

TIME_KEYS = ("at", "timestamp", "created_at", "time", "date")
SPEAKER_COLUMNS = ("role", "speaker", "sender", "author", "from", "name", "sendername")
DATE_COLUMNS = ("at", "timestamp", "datetime", "createdat", "created", "sentat", "date", "day")
_DATE_LINE = re.compile(
    rf"\s*(?:#+ +|date: *)?[\"']?({DATE}|\w+ \w+,? \d{{4}})[\"']?(?:[ T]\d\d:\S+)?:?\s*", re.IGNORECASE
)
_READABLE_DATE = re.compile(rf"{DATE}|(?:\d\w* )?(?:{'|'.join(month[:3] for month in MONTHS)}).*", re.IGNORECASE)
_NO_TEXT = re.compile(r"<[^<>]+>|null|This message was deleted\.?|You deleted this message\.?|\S+ \(file attached\)")


def whatsapp_text(text: str) -> str:
    text = text.removesuffix("<This message was edited>").rstrip()
    return "" if _NO_TEXT.fullmatch(text) else text


def as_notes(file: File, options: Options) -> Iterator[Misreading]:
    """Any text that it did not recognise was the user's notes, and few dates were read."""
    try:
        order = find_order((("", m[1]) for _, line in file.lines() if (m := _DATE_LINE.fullmatch(line))), options)
    except InputError:
        return
    at: datetime | None = None
    with suppress(ValueError, OverflowError):
        at = as_written("".join(re.findall(r"\d{4}-\d\d-\d\d", file.name)[-1:]), order)
    for number, text in paragraphs(_lines(file), _DATE_LINE.fullmatch):
        with suppress(ValueError, OverflowError):
            if (match := _DATE_LINE.fullmatch(text)) and _READABLE_DATE.fullmatch(match[1]):
                at = as_written(match[1], order)
                continue
        entry = Entry("notes", f"{file.name}, line {number}", None, {"role": "user", "content": text, "at": at})
        yield Misreading(FIRST_RELEASE, entry, divided_otherwise=True)


def _lines(file: File) -> Iterator[tuple[int, str]]:
    """Of the front matter, only a date line was read."""
    front_matter = False
    for number, line in file.lines():
        if line.rstrip() == "---":
            front_matter = number == 1 and "\n---" in file.start
        yield number, "" if front_matter and not _DATE_LINE.fullmatch(line.rstrip()) else line
