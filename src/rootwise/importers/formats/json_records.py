"""A JSON or JSON Lines file, whose records other importers read."""

from collections.abc import Iterator

from rootwise.importers import json_stream
from rootwise.importers.files import File
from rootwise.importers.protocol import Document, Fit, file_importer
from rootwise.importers.records import Options, Skipped


def fit(file: File) -> Fit:
    return Fit.CLEAR if json_stream.is_json(file) else Fit.NO


def read(file: File, options: Options) -> Iterator[Document | Skipped]:
    by_line = json_stream.is_json_lines(file)
    for found in json_stream.line_records(file) if by_line else json_stream.records(file):
        if isinstance(found, Skipped):
            yield found
            continue
        where, record = found
        if isinstance(record, list):
            yield Document(file, where, {"messages": record})
        else:
            yield Document(file, where, record) if isinstance(record, dict) else Skipped(where, "not an object")


IMPORTER = file_importer("JSON", fit, read)
