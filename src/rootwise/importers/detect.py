"""Chooses the reader for each file and record."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rootwise.errors import InputError
from rootwise.importers import (
    chatgpt,
    claude,
    json_stream,
    mem0,
    notes,
    open_webui,
    openai_messages,
    sharegpt,
    table,
    telegram,
    whatsapp,
)
from rootwise.importers.files import File, open_files
from rootwise.importers.records import Options, Record, Skipped

_JSON_FORMATS = (chatgpt, claude, open_webui, sharegpt, openai_messages, mem0)
_OPENS_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[{\]])')
_NOT_TEXT = re.compile(r"\A(?:%PDF|\s*<!doctype html|\s*<html|\s*<\?xml|\{\\rtf)", re.IGNORECASE)


def read_path(path: Path, options: Options) -> Iterator[Iterator[Record]]:
    """The records of each file in turn."""
    with open_files(path) as files:
        for file in files:
            yield _read_file(file, options)


def _read_file(file: File, options: Options) -> Iterator[Record]:
    start = file.start
    if not start.strip():
        return
    if _NOT_TEXT.match(start) or len(re.findall("[\0-\b\ufffd]", start[:4000])) > len(start[:4000]) / 20:
        yield Skipped(file.name, "not a chat export or plain text")
    elif _OPENS_JSON.match(start) or file.suffix in (".json", ".jsonl", ".ndjson"):
        yield from _read_json(file, options)
    elif whatsapp.fits(file):
        yield from whatsapp.read(file, options)
    elif file.suffix not in (".md", ".markdown") and (layout := table.find_layout(file)):
        yield from table.read(file, layout, options)
    elif file.suffix in table.SUFFIXES:
        yield Skipped(file.name, "no header row names a text column, such as content, text or message")
    else:
        yield from notes.read(file, options)


def _read_json(file: File, options: Options) -> Iterator[Record]:
    paths = json_stream.opening_paths(file)
    if telegram.fits(paths):
        yield from telegram.read(file, options)
        return
    for found in (
        json_stream.line_records(file) if json_stream.is_json_lines(file) else json_stream.records(file, paths)
    ):
        yield from [found] if isinstance(found, Skipped) else _read_record(*found)


def _read_record(where: str, record: Any) -> list[Record]:
    if isinstance(record, list):
        record = {"messages": record}
    if not isinstance(record, dict):
        return [Skipped(where, "not an object")]
    if record.get("type") == "rootwise":
        raise InputError("This is a rootwise export. Load it with `rootwise restore`.")
    for reader in _JSON_FORMATS:
        if reader.fits(record):
            try:
                return list(reader.read(record, where))
            except (KeyError, TypeError, AttributeError) as error:
                return [Skipped(where, f"a field is missing or has the wrong type ({error})")]
    return [Skipped(where, f"no known format has the keys {', '.join(list(record)[:6]):.100}")]
