"""Finds, reads and writes the JSON files of data sets and runs."""

import gzip
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rootwise.errors import InputError
from rootwise.importers.files import on_disk


def find(paths: Sequence[Path], pattern: str) -> list[Path]:
    """The files among the paths, or under those that are folders, whose names fit the pattern."""
    for path in paths:
        if not path.exists():
            raise InputError(f"There is no file or folder {path}.")
    under = [file for path in paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    found = [file for file in under if file.is_file() and file.match(pattern) and not file.name.startswith(".")]
    if not found:
        raise InputError(f"Found no {pattern} in {', '.join(map(str, paths))}.")
    return found


def given_or_found(paths: Sequence[Path], pattern: str) -> list[Path]:
    """For data sets of one kind of file: a file that is given may have any name."""
    return [file for path in paths for file in ([path] if path.is_file() else find([path], pattern))]


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Names the file when what it holds is not in the expected shape."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, EOFError, RecursionError, gzip.BadGzipFile) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{path} is not in the expected format: {cause}.") from error


def read_json(path: Path) -> Any:
    with reading(path):
        if path.suffix == ".gz":
            return json.loads(gzip.decompress(path.read_bytes()))
        return json.loads("\n".join(line for _, line in on_disk(path, str(path)).lines()))


def read_lines(path: Path) -> list[Any]:
    with reading(path):
        return [json.loads(line) for _, line in on_disk(path, str(path)).lines() if line.strip()]


def write_text(path: Path, text: str) -> None:
    """The file is replaced whole, so that an interruption leaves the old one."""
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")
