"""Plain text and Markdown notes. Each paragraph is a message, dated by the heading above it or by its file."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from itertools import chain

from rootwise.errors import InputError
from rootwise.importers.files import File
from rootwise.importers.first_release import as_notes
from rootwise.importers.front_matter import FrontMatter, body, front_matter, stamps_of
from rootwise.importers.note_dates import date_in_line, date_of_file
from rootwise.importers.paragraphs import paragraphs
from rootwise.importers.protocol import Fit, file_importer
from rootwise.importers.records import Entry, Options, Record, UnreadDate
from rootwise.importers.stamps import find_order, read_stamp
from rootwise.importers.timed import timed

FORMAT = "notes"
_LOGSEQ_PROPERTY = re.compile(r"\s*(?:id|collapsed|logseq\.[\w.-]+|heading|tags|alias|title):: .*")
_QUOTATION = re.compile(r"^(?=>)", re.MULTILINE)


def fit(file: File) -> Fit:
    return Fit.POSSIBLE


def read(file: File, options: Options) -> Iterator[Record]:
    front = front_matter(file)
    lines = ((n, line) for n, line in body(file, front) if not _LOGSEQ_PROPERTY.fullmatch(line))
    in_lines = ((f"{file.name}, line {n}", found) for n, line in body(file, front) if (found := date_in_line(line)))
    order = find_order(chain(((file.name, own) for own in stamps_of(file, front)), in_lines), options)
    file_stamp, unread = date_of_file(file, front, order)
    yield from unread
    stamp, writer = file_stamp, _writer(front, options)
    for number, text in paragraphs(lines, date_in_line):
        where = f"{file.name}, line {number}"
        if found := date_in_line(text):
            try:
                read_stamp(stamp := found, order)
            except InputError:
                # What follows is not from the day of the heading before.
                stamp = file_stamp
                yield UnreadDate(where, found)
            continue
        own, *quoted = [text] if "```" in text else _QUOTATION.split(text, maxsplit=1)
        for who, content in [(writer, own.strip()), *(({"role": "other"}, words) for words in quoted)]:
            entry_at = partial(_entry, where, who, content)
            yield from timed(stamp, order, where, entry_at) if stamp else [entry_at(None)]
    yield from as_notes(file, options)


def _writer(front: FrontMatter, options: Options) -> dict[str, str]:
    """A note is the user's, unless it names another author or was clipped from the web."""
    if author := front.first("author", "authors"):
        return {"role": "user" if options.is_me(author) else "other", "name": author[:200]}
    return {"role": "other" if front.is_clipping else "user"}


def _entry(where: str, who: dict[str, str], content: str, at: datetime | None) -> Entry:
    return Entry(FORMAT, where, None, {**who, "content": content, "at": at})


IMPORTER = file_importer(FORMAT, fit, read)
