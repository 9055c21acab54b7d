"""Finds the importers in `formats/`, and gives each file and each JSON record to the one that fits it best."""

import pkgutil
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path

from rootwise.errors import InputError
from rootwise.importers import formats
from rootwise.importers.files import File
from rootwise.importers.folders import WEB_PAGE, open_files
from rootwise.importers.protocol import Document, Fit, Importer
from rootwise.importers.records import LeftOut, Options, Record, Skipped

_WEB_PAGE = re.compile(r"\s*<(?:!doctype html|html)", re.IGNORECASE)
_NOT_PLAIN_TEXT = re.compile(r"%PDF|\s*<\?xml|\{\\rtf", re.IGNORECASE)
_UNREADABLE = re.compile("[\0-\b\ufffd]")


@cache
def importers() -> tuple[Importer, ...]:
    modules = pkgutil.iter_modules(formats.__path__, f"{formats.__name__}.")
    return tuple(import_module(module.name).IMPORTER for module in modules)


def read_path(path: Path, options: Options) -> Iterator[tuple[str, Iterator[Record]]]:
    """The name and the records of each file in turn."""
    with open_files(path) as contents:
        for file in contents.files:
            # A copy, so that what is cached of a file goes once it is read.
            yield file.name, _read_file(replace(file), options)
        for name, reason in contents.left_out.items():
            yield name, iter([LeftOut(reason)])


def best_fitting(document: Document, among: Sequence[Importer]) -> list[Importer]:
    """The importers that fit best. Their order plays no part, so more than one means that the format is in doubt."""
    fits = [(importer.fit(document), importer) for importer in among]
    best = max(fit for fit, _ in fits)
    return [importer for fit, importer in fits if fit == best and fit > Fit.NO]


def _read_file(file: File, options: Options) -> Iterator[Record]:
    try:
        sample = file.start[:4000]
    except InputError as error:
        yield LeftOut(str(error))
        return
    if _WEB_PAGE.match(sample):
        yield LeftOut(WEB_PAGE)
    elif _NOT_PLAIN_TEXT.match(sample) or len(_UNREADABLE.findall(sample)) > len(sample) / 20:
        yield LeftOut("not a chat export or plain text")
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
