"""Chats saved as text, in which each message begins with a line that has its time and its speaker."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import PurePosixPath

from rootwise.importers.files import File
from rootwise.importers.records import Entry, Options, Record, speaker
from rootwise.importers.stamps import CLOCK, DATE, INVISIBLE, find_order
from rootwise.importers.timed import timed

# Whatever a language puts around the clock, such as "klo", "下午" or "p. m.".
_WORDS = r"[^\d\[\]:–-]{0,20}?"
DATE_FIRST = rf"{DATE}(?!\d){_WORDS}{CLOCK}{_WORDS}"
CLOCK_FIRST = rf"{_WORDS}{CLOCK}(?!\d){_WORDS}{DATE}"
_ANOTHER_MESSAGE = re.compile(rf"^.{{0,20}}?{CLOCK}[^\n]{{0,30}}?(?:\]| [–-]|\d:) [^\d\s:][^:\n]{{0,40}}: \S", re.M)
_TITLE_LINES = 10


@dataclass(frozen=True)
class Said:
    where: str
    stamp: str
    name: str
    text: str


def first_header(file: File, header: re.Pattern[str]) -> int | None:
    """Which of the lines that are not blank is the first header, if the file opens as a log of that layout."""
    lines = [INVISIBLE.sub("", line) for line in file.start.split("\n", 200)[:200] if line.strip()]
    rows = [row for row, line in enumerate(lines) if header.match(line)]
    return rows[0] if rows and (rows[0] == 0 or (rows[0] < _TITLE_LINES and len(rows) > 1)) else None


def blocks(file: File, header: re.Pattern[str]) -> Iterator[tuple[str, re.Match[str], list[str]]]:
    """Each header's place and match, and the lines from it up to the next."""
    current = None
    for number, line in file.lines():
        if match := header.match(INVISIBLE.sub("", line)):
            if current:
                yield current
            current = (f"{file.name}, line {number}", match, [line])
        elif current:
            current[2].append(line)
    if current:
        yield current


def read_log(format_: str, file: File, options: Options, messages: Callable[[], Iterator[Said]]) -> Iterator[Record]:
    """The records of each message. A day of the chat is a session."""
    order = find_order(((said.where, said.stamp) for said in messages()), options)

    def entry_at(said: Said, at: datetime) -> Entry:
        fields = speaker(said.name, options) | {"content": said.text, "at": at}
        # It holds a pasted chat, or a header that was not recognised, so some of its words are another's.
        if _ANOTHER_MESSAGE.search(said.text):
            fields["role"] = "other"
        return Entry(format_, said.where, f"{PurePosixPath(file.name).stem[:200]}-{at:%Y-%m-%d}", fields, said.name)

    for said in messages():
        yield from timed(said.stamp, order, said.where, partial(entry_at, said))
