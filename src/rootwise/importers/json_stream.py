"""Streams the records of a JSON or JSON Lines file."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, TextIO

import ijson

from rootwise.importers.files import File
from rootwise.importers.records import Skipped

_WRAPPERS = ("results", "memories", "data", "items", "chats", "conversations")
_OPENS_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[{\]])')
_LOOK_AHEAD = 5_000


class _Utf8:
    """The parser reads bytes, and the file may be in any encoding."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def read(self, size: int) -> bytes:
        return self._stream.read(size).encode(errors="replace")


@contextmanager
def events(file: File) -> Iterator[Iterator[tuple[str, str, Any]]]:
    with file.text() as stream:
        yield ijson.parse(_Utf8(stream), use_float=True)


def is_json(file: File) -> bool:
    return bool(_OPENS_JSON.match(file.start)) or file.suffix in (".json", ".jsonl", ".ndjson")


def opening_paths(file: File) -> set[str]:
    """The paths, such as `messages.item.text`, that the start of the file has."""
    paths = set()
    with events(file) as stream, suppress(ijson.JSONError):
        for path, _, _ in islice(stream, _LOOK_AHEAD):
            paths.add(path)
    return paths


def is_json_lines(file: File) -> bool:
    """Whether one of the first lines is a whole record that starts at the margin, with more lines about it."""
    lines = [line for _, line in islice(file.lines(), 50) if line.strip()][:5] if "\n" in file.start.strip() else []
    if file.suffix in (".jsonl", ".ndjson") and not lines:
        return True
    return (
        len(lines) > 1 and lines[0].strip() not in ("[", "{") and any(_is_record(line) for line in lines[:-1] or lines)
    )


def _is_record(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict | list)
    except (ValueError, RecursionError):
        return False


def line_records(file: File) -> Iterator[tuple[str, Any] | Skipped]:
    for number, line in file.lines():
        try:
            if line.strip():
                yield f"{file.name}, line {number}", json.loads(line.lstrip("\ufeff"), strict=False)
        except (ValueError, RecursionError) as error:
            yield Skipped(f"{file.name}, line {number}", f"not valid JSON: {getattr(error, 'msg', error)}")


def records(file: File) -> Iterator[tuple[str, Any] | Skipped]:
    """The items of the file's list, or of the list that it wraps, or else its one object."""
    paths = opening_paths(file)
    lists = ["item", *(f"{key}.item" for key in _WRAPPERS if f"{key}.item.from" not in paths)]
    prefix, number = next((path for path in lists if path in paths), ""), 0
    with file.text() as stream:
        try:
            for number, record in enumerate(
                ijson.items(_Utf8(stream), prefix, use_float=True, multiple_values=True), 1
            ):
                yield f"{file.name}, record {number}", record
        except ijson.JSONError as error:
            yield broken(f"{file.name}, from record {number + 1} on", error)


def broken(where: str, error: Exception) -> Skipped:
    detail = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
    return Skipped(where, f"not valid JSON: {detail.splitlines()[0].rstrip('.')}")
