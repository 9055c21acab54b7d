"""Finds the importers in `formats/`, and gives each file and each JSON record to the one that fits it best."""

import pkgutil
import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path

from rootwise.importers import formats
from rootwise.importers.files import File, open_files
from rootwise.importers.protocol import Document, Fit, Importer
from rootwise.importers.records import Options, Record, Skipped

_NOT_PLAIN_TEXT = re.compile(r"\A(?:%PDF|\s*<!doctype html|\s*<html|\s*<\?xml|\{\\rtf)", re.IGNORECASE)
_UNREADABLE = re.compile("[\0-\b\ufffd]")


@cache
def importers() -> tuple[Importer, ...]:
    modules = pkgutil.iter_modules(formats.__path__, f"{formats.__name__}.")
    return tuple(import_module(module.name).IMPORTER for module in modules)


def read_path(path: Path, options: Options) -> Iterator[Iterator[Record]]:
    """The records of each file in turn."""
    with open_files(path) as files:
        for file in files:
            yield _read_file(file, options)


def best_fitting(document: Document, among: Sequence[Importer]) -> list[Importer]:
    """The importers that fit best. Their order plays no part, so more than one means that the format is in doubt."""
    fits = [(importer.fit(document), importer) for importer in among]
    best = max(fit for fit, _ in fits)
    return [importer for fit, importer in fits if fit == best and fit > Fit.NO]


def _read_file(file: File, options: Options) -> Iterator[Record]:
    sample = file.start[:4000]
    if _NOT_PLAIN_TEXT.match(file.start) or len(_UNREADABLE.findall(sample)) > len(sample) / 20:
        yield Skipped(file.name, "not a chat export or plain text")
    elif file.start.strip():
        yield from _read(Document(file, file.name), options)


def _read(document: Document, options: Options) -> Iterator[Record]:
    chosen = best_fitting(document, importers())
    if not chosen:
        keys = ", ".join(list(document.record or ())[:6])
        yield Skipped(document.where, f"no known format has the keys {keys:.100}")
    elif len(chosen) > 1:
        yield Skipped(document.where, f"it could be {' or '.join(sorted(importer.name for importer in chosen))}")
    else:
        for found in chosen[0].read(document, options):
            yield from _read(found, options) if isinstance(found, Document) else [found]
