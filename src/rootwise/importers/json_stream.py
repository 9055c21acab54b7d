"""Streams the records of a JSON or JSON Lines file, within limits on what one record may cost."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, TextIO
from weakref import WeakKeyDictionary

import ijson

from rootwise.contract.json_shape import MAX_DEPTH, check_shape, too_deep, too_many_values
from rootwise.errors import InputError
from rootwise.importers.files import MAX_RECORD_CHARS, File, too_long
from rootwise.importers.records import Skipped

MAX_RECORD_VALUES = 1_000_000
_WRAPPERS = ("results", "memories", "data", "items", "chats", "conversations")
_OPENS_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[{\]])')
_LOOK_AHEAD = 5_000
# No format is known by a longer path.
_LONGEST_PATH = 80
_OPENING, _CLOSING = ("start_map", "start_array"), ("end_map", "end_array")
_OPENING_PATHS: WeakKeyDictionary[File, set[str]] = WeakKeyDictionary()


class _Utf8:
    """The parser reads bytes, and the file may be in any encoding. `held` counts the characters of one record."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self.held = stream, 0

    def read(self, size: int) -> bytes:
        self.held += len(text := self._stream.read(size))
        if self.held > MAX_RECORD_CHARS:
            raise too_long()
        return text.encode(errors="replace")


def _events(source: _Utf8) -> Iterator[tuple[str, str, Any]]:
    """Each event of the parser, after the path of its value, such as `messages.item.text`."""
    path = ""
    outer: list[str] = []

    def below(parent: str, key: str) -> str:
        return (f"{parent}.{key[:_LONGEST_PATH]}" if parent else key)[:_LONGEST_PATH]

    # `use_float` reports an integer past 64 bits as an error. Without it, a very long one crashes the parser.
    for event, value in ijson.basic_parse(source, use_float=True, multiple_values=True):
        if event in _CLOSING:
            path = outer.pop()
        yield outer[-1] if event == "map_key" else path, event, value
        if event == "map_key":
            # Such a key would pass for a list's item, or for another depth.
            path = below(outer[-1], "?" if value in ("", "item") or "." in value else value)
        elif event in _OPENING:
            outer.append(path)
            if len(outer) > MAX_DEPTH:
                raise too_deep()
            path = below(path, "item")


def values_at(file: File, paths: Collection[str]) -> Iterator[tuple[str, Any]]:
    """Each value at any of the paths, with its path. Raises `ijson.JSONError` where the file is broken."""
    with file.text() as stream:
        source, builder, depth, count = _Utf8(stream), None, 0, 0
        for path, event, value in _events(source):
            if builder is None:
                source.held = 0
                if path not in paths or event == "map_key" or event in _CLOSING:
                    continue
                builder, count = ijson.ObjectBuilder(), 0
            builder.event(event, value)
            depth += (event in _OPENING) - (event in _CLOSING)
            if event != "map_key" and event not in _CLOSING and (count := count + 1) > MAX_RECORD_VALUES:
                raise too_many_values(MAX_RECORD_VALUES)
            if not depth:
                yield path, builder.value
                builder = None


def is_json(file: File) -> bool:
    return bool(_OPENS_JSON.match(file.start)) or file.suffix in (".json", ".jsonl", ".ndjson")


def opening_paths(file: File) -> set[str]:
    """The paths that the start of a JSON file has. Every importer asks, so they are kept as long as the file."""
    if file not in _OPENING_PATHS:
        paths = _OPENING_PATHS[file] = set()
        with file.text() as stream, suppress(ijson.JSONError, ValueError):
            for path, _, _ in islice(_events(_Utf8(stream)), _LOOK_AHEAD if is_json(file) else 0):
                paths.add(path)
    return _OPENING_PATHS[file]


def is_json_lines(file: File) -> bool:
    """Whether one of the first lines is a whole record that starts at the margin, with more lines about it."""
    lines = [line for line in file.start.split("\n", 50)[:50] if line.strip()][:5] if "\n" in file.start.strip() else []
    if file.suffix in (".jsonl", ".ndjson") and not lines:
        return True
    return len(lines) > 1 and lines[0].strip() not in ("[", "{") and any(map(_is_record, lines[:-1]))


def _parsed(line: str) -> Any:
    check_shape(line.encode(errors="replace"), MAX_RECORD_VALUES)
    return json.loads(line.lstrip("\ufeff"), strict=False)


def _is_record(line: str) -> bool:
    try:
        return isinstance(_parsed(line), dict | list)
    except ValueError:
        return False


def line_records(file: File) -> Iterator[tuple[str, Any] | Skipped]:
    for number, line in file.lines():
        try:
            if line.strip():
                yield f"{file.name}, line {number}", _parsed(line)
        except ValueError as error:
            yield broken(f"{file.name}, line {number}", error)


def records(file: File) -> Iterator[tuple[str, Any] | Skipped]:
    """The items of the file's list, or of the list that it wraps, or else its one object."""
    paths = opening_paths(file)
    lists = ["item", *(f"{key}.item" for key in _WRAPPERS if f"{key}.item.from" not in paths)]
    prefix, number = next((path for path in lists if path in paths), ""), 0
    try:
        for number, (_, record) in enumerate(values_at(file, [prefix]), 1):
            yield f"{file.name}, record {number}", record
    except (ijson.JSONError, ValueError) as error:
        yield broken(f"{file.name}, from record {number + 1} on", error)


def objects(file: File) -> Iterator[tuple[str, dict[str, Any]] | Skipped]:
    """The records of a JSON or JSON Lines file, for a format in which each is an object."""
    for found in line_records(file) if is_json_lines(file) else records(file):
        yield found if isinstance(found, Skipped) or isinstance(found[1], dict) else Skipped(found[0], "not an object")


def broken(where: str, error: Exception) -> Skipped:
    if isinstance(error, InputError):
        return Skipped(where, str(error))
    cause = getattr(error, "msg", None) or error.args[0]
    detail = cause.decode(errors="replace") if isinstance(cause, bytes) else str(cause)
    return Skipped(where, f"not valid JSON: {detail.splitlines()[0].rstrip('.')}")
