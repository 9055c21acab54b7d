"""What an importer is. To add a format, put a module in `formats/` that sets `IMPORTER`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from rootwise.importers.files import File
from rootwise.importers.records import Options, Record, Skipped


@dataclass(frozen=True)
class Document:
    """A whole file, or one JSON `record` in it. `where` locates it for an error."""

    file: File
    where: str
    record: dict[str, Any] | None = None


class Fit(IntEnum):
    """How sure an importer is that a document is its own. The surest one reads it."""

    NO = 0
    # Nothing speaks against it.
    POSSIBLE = 1
    # There are signs of it, which could be chance.
    PLAUSIBLE = 2
    # It has a shape that other formats have too.
    LIKELY = 3
    # It has the marks of this kind of file, though a format built on it may be surer.
    CLEAR = 4
    # Only this format looks so.
    CERTAIN = 5


@dataclass(frozen=True)
class Importer:
    """`read` yields messages, what it had to skip, and any documents inside that other importers should read."""

    name: str
    fit: Callable[[Document], Fit]
    read: Callable[[Document, Options], Iterable[Record | Document]]


def file_importer(
    name: str, fit: Callable[[File], Fit], read: Callable[[File, Options], Iterable[Record | Document]]
) -> Importer:
    """An importer of whole files."""
    return Importer(
        name,
        lambda document: fit(document.file) if document.record is None else Fit.NO,
        lambda document, options: read(document.file, options),
    )


def record_importer(
    name: str, fit: Callable[[dict[str, Any]], Fit], read: Callable[[dict[str, Any], str, Options], Iterable[Record]]
) -> Importer:
    """An importer of JSON records. A record that lacks a field that `read` asks for is skipped whole."""

    def read_whole(document: Document, options: Options) -> list[Record]:
        return whole_or_skipped(read(document.record or {}, document.where, options), document.where)

    return Importer(name, lambda document: Fit.NO if document.record is None else fit(document.record), read_whole)


def whole_or_skipped(reading: Iterable[Record], where: str) -> list[Record]:
    """All that a generator makes of one JSON record, unless the record lacks a field that it asks for."""
    try:
        return list(reading)
    except (KeyError, TypeError, AttributeError) as error:
        return [Skipped(where, f"a field is missing or has the wrong type ({error})")]
