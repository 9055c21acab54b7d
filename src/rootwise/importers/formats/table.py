"""CSV and its kin: a header row that names a text column, and optionally a speaker, a time and a session."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from rootwise.errors import InputError
from rootwise.importers.files import MAX_RECORD_CHARS, File
from rootwise.importers.protocol import Fit, file_importer
from rootwise.importers.records import ROLES, Entry, Options, Record, Skipped, require_me, role_of, speaker
from rootwise.importers.stamps import find_order, read_stamp

SUFFIXES = (".csv", ".tsv")
_COLUMNS = {
    "text": ("content", "text", "message", "body", "memory", "note", "messagetext", "notes", "entry"),
    "speaker": ("role", "speaker", "sender", "author", "from", "name", "sendername"),
    "date": ("at", "timestamp", "datetime", "createdat", "created", "sentat", "date", "day"),
    "time": ("time",),
    "session": ("sessionid", "session", "conversationid", "conversation", "chatid", "chat", "thread"),
}
_TITLE_ROWS = 30


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header_line: int
    header: list[str]
    columns: dict[str, int]


def find_layout(file: File) -> Layout | None:
    layouts = []
    for number, line in enumerate(file.start.split("\n")[:_TITLE_ROWS], 1):
        for delimiter in ",;\t|":
            header = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
            names = [re.sub(r"\(.*\)|[\W_]", "", name.lower()) for name in header]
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
        yield Skipped(file.name, "no header row names a text column, such as content, text or message")
        return

    def good_rows() -> Iterator[tuple[str, dict[str, str]]]:
        return (row for row in _rows(file, layout) if not isinstance(row, Skipped))

    by_role = "speaker" not in layout.columns or layout.header[layout.columns["speaker"]].strip().lower() == "role"
    if not by_role:
        labels = {row["speaker"] for _, row in good_rows()} - {""}
        by_role = not options.me and all(label.lower() in ROLES for label in labels)
        require_me((row["speaker"] for _, row in good_rows() if row["speaker"] and not by_role), options, file.name)
    order = find_order(((where, _stamp(row)) for where, row in good_rows()), options)
    for found in _rows(file, layout):
        if isinstance(found, Skipped):
            yield found
            continue
        where, row = found
        try:
            at = read_stamp(_stamp(row), order) if _stamp(row) else None
        except InputError as error:
            yield Skipped(where, str(error))
            continue
        label = row.get("speaker", "user")
        who = {"role": role_of(label)} if by_role else speaker(label, options)
        yield Entry("CSV", where, row.get("session") or None, {**who, "content": row["text"], "at": at})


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
