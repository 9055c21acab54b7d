"""CSV and its kin: a header row that names a text column, and optionally a speaker, a time and a session."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import islice

from rootwise.importers.files import MAX_RECORD_CHARS, File
from rootwise.importers.first_release import DATE_COLUMNS, SPEAKER_COLUMNS
from rootwise.importers.protocol import Fit, file_importer
from rootwise.importers.records import (
    FIRST_RELEASE,
    ROLES,
    Entry,
    LeftOut,
    Misreading,
    Options,
    Record,
    Skipped,
    role_of,
    speaker,
)
from rootwise.importers.stamps import find_order
from rootwise.importers.timed import timed

SUFFIXES = (".csv", ".tsv")
_COLUMNS = {
    "text": ("content", "text", "message", "body", "memory", "note", "messagetext", "notes", "entry"),
    "speaker": (*SPEAKER_COLUMNS, "user", "username", "userid", "authorname", "isfromme", "fromme", "direction"),
    "date": (*DATE_COLUMNS, "ts", "sent", "messagedate", "datesent", "createtime"),
    "time": ("time",),
    "session": ("sessionid", "session", "conversationid", "conversation", "chatid", "chat", "thread"),
}
_TITLE_ROWS = 30
# Under any other header the text may be a chat's.
_OWN_TEXT = ("memory", "note", "notes", "entry")
_LIKE_A_NAME = re.compile(r"[^\W\d_a-z][\w.'’-]*(?: [\w.'’-]+){0,2}")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header_line: int
    header: list[str]
    columns: dict[str, int]

    def name_of(self, column: str) -> str:
        return _plain(self.header[self.columns[column]]) if column in self.columns else ""


def _plain(header: str) -> str:
    return re.sub(r"\(.*\)|[\W_]", "", header.lower())


def find_layout(file: File) -> Layout | None:
    layouts = []
    for number, line in enumerate(file.start.split("\n")[:_TITLE_ROWS], 1):
        for delimiter in ",;\t|":
            header = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
            names = list(map(_plain, header))
            found = {key: [names.index(name) for name in known if name in names] for key, known in _COLUMNS.items()}
            columns = {key: places[0] for key, places in found.items() if places}
            if "text" in columns and (len(columns) > 1 or file.suffix in SUFFIXES):
                layouts.append(Layout(delimiter, number, header, columns))
    return max(layouts, key=lambda layout: len(layout.columns), default=None)


def fit(file: File) -> Fit:
    is_table = file.suffix in SUFFIXES or (file.suffix not in (".md", ".markdown") and find_layout(file))
    return Fit.LIKELY if is_table else Fit.NO


def read(file: File, options: Options) -> Iterator[Record]:
    if (layout := find_layout(file)) is None:
        yield LeftOut("no header row names a text column, such as content, text or message")
        return
    layout = _with_speaker(file, layout, options)
    labels = {row.get("speaker", "") for _, row in _good_rows(file, layout)} - {""}
    by_role = layout.name_of("speaker") in ("", "role") or (
        not options.me and ROLES.keys() >= set(map(str.lower, labels))
    )
    # A column such as user_id that has one value only says whose file this is.
    has_one_owner = len(labels) == 1 and layout.name_of("speaker") in ("user", "username", "userid") and not options.me

    def entry_at(where: str, row: dict[str, str], at: datetime | None) -> Entry:
        label = row.get("speaker", "user")
        who = (
            {"role": role_of(label)}
            if by_role
            else speaker(label, Options(label or None) if has_one_owner else options)
        )
        fields = {**who, "content": row["text"], "at": at}
        return Entry("CSV", where, row.get("session") or None, fields, None if by_role else label or None)

    order = find_order(((where, _stamp(row)) for where, row in _good_rows(file, layout)), options)
    for found in _rows(file, layout):
        if isinstance(found, Skipped):
            yield found
            continue
        where, row = found
        stamp, make = _stamp(row), partial(entry_at, where, row)
        for record in timed(stamp, order, where, make) if stamp else [make(None)]:
            yield record
            if isinstance(record, Entry):
                yield from _as_first_read(record, layout)


def _with_speaker(file: File, layout: Layout, options: Options) -> Layout:
    """A header may call the speaker anything, so a column with the user's name, or only names, is taken for it."""
    if "speaker" in layout.columns:
        return layout
    like_names = []
    for place in sorted(set(range(len(layout.header))) - set(layout.columns.values())):
        tried = replace(layout, columns=layout.columns | {"speaker": place})
        values = {row["speaker"] for _, row in islice(_good_rows(file, tried), 1000)} - {""}
        if any(map(options.is_me, values)):
            return tried
        if len(values) > 1 and all(map(_LIKE_A_NAME.fullmatch, values)) and layout.name_of("text") not in _OWN_TEXT:
            like_names.append(tried)
    return next(iter(like_names), layout)


def _as_first_read(entry: Entry, layout: Layout) -> Iterator[Misreading]:
    """The first release knew fewer columns."""
    earlier = dict(entry.message)
    if layout.name_of("speaker") not in ("", *SPEAKER_COLUMNS):
        earlier |= {"role": "user", "name": None}
    if layout.name_of("date") not in ("", *DATE_COLUMNS):
        earlier["at"] = None
    if earlier != entry.message:
        yield Misreading(FIRST_RELEASE, replace(entry, message=earlier))


def _good_rows(file: File, layout: Layout) -> Iterator[tuple[str, dict[str, str]]]:
    return (row for row in _rows(file, layout) if not isinstance(row, Skipped))


def _stamp(row: dict[str, str]) -> str:
    date, time = row.get("date", ""), row.get("time", "")
    return date if ":" in date else f"{date} {time}".strip()


def _rows(file: File, layout: Layout) -> Iterator[tuple[str, dict[str, str]] | Skipped]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARS))
    with file.text() as stream:
        reader = csv.reader(islice(stream, layout.header_line, None), delimiter=layout.delimiter, skipinitialspace=True)
        line = layout.header_line + 1
        try:
            for cells in reader:
                where, line = f"{file.name}, line {line}", layout.header_line + reader.line_num + 1
                filled = [cell.strip() for cell in cells]
                if not any(filled) or cells == layout.header:
                    continue
                if any(filled[len(layout.header) :]) or len(cells) <= layout.columns["text"]:
                    yield Skipped(where, f"it has {len(cells)} fields, and the header has {len(layout.header)}")
                else:
                    yield where, {key: "".join(filled[place : place + 1]) for key, place in layout.columns.items()}
        except csv.Error as error:
            yield Skipped(f"{file.name}, from line {line} on", str(error))


IMPORTER = file_importer("CSV", fit, read)
