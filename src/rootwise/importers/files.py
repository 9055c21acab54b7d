"""Opens a file, a folder or a zip as streams of text. A zip is never unpacked to disk."""

import io
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, TextIO

import chardet

from rootwise.errors import InputError

MAX_ZIP_BYTES = 4 * 2**30
MAX_RECORD_CHARS = 64 * 2**20
_BLOCK = 2**20
_READABLE = (".json", ".jsonl", ".ndjson", ".txt", ".md", ".markdown", ".csv", ".tsv")
_MAIN_FILE = re.compile(r"conversations(-\d+)?\.json|result\.json|_chat\.txt", re.IGNORECASE)
_ENCODING_SAMPLE = 32 * 2**20
# One code page for each script. Several for the Latin script cannot be told apart in a short file.
_ENCODINGS = """ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32
    cp1252 cp1251 koi8-r cp1253 cp1255 cp1256 cp874 cp932 euc-jp gb18030 big5 cp949"""


def too_long() -> InputError:
    return InputError(f"One record has more than {MAX_RECORD_CHARS:,} characters.", code="too_large")


@dataclass
class File:
    """A file that can be read more than once."""

    name: str
    open_bytes: Callable[[], IO[bytes]]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """The decoded text, with every kind of line end as a line feed."""
        try:
            with io.TextIOWrapper(self.open_bytes(), self._encoding, errors="replace") as stream:
                yield stream
        except (OSError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise InputError(f"Cannot read {self.name}: {error}.") from error

    def lines(self) -> Iterator[tuple[int, str]]:
        with self.text() as stream:
            for number, line in enumerate(iter(partial(stream.readline, MAX_RECORD_CHARS + 1), ""), 1):
                if len(line) > MAX_RECORD_CHARS:
                    raise too_long()
                yield number, line.rstrip("\n")

    @cached_property
    def start(self) -> str:
        with self.text() as stream:
            return stream.read(_BLOCK)

    @cached_property
    def _encoding(self) -> str:
        with self.open_bytes() as stream:
            sample = stream.read(_ENCODING_SAMPLE)
        found = chardet.detect(sample, max_bytes=_ENCODING_SAMPLE, include_encodings=_ENCODINGS.split())["encoding"]
        # ASCII is part of UTF-8, which the rest of a longer file may need.
        return "utf-8" if found is None or found == "ascii" else found


def on_disk(path: Path, name: str) -> File:
    return File(name, lambda: path.open("rb"))


def standard_input() -> File:
    """Its bytes are decoded like a file's. Python would take them for the console's code page."""
    return File("standard input", partial(io.BytesIO, sys.stdin.buffer.read()))


@contextmanager
def open_files(path: Path) -> Iterator[list[File]]:
    """The file itself, or those in a folder or zip that may hold chats."""
    try:
        if path.is_dir():
            inside = sorted(file for file in path.rglob("*") if file.is_file())
            yield _chosen([on_disk(file, file.relative_to(path).as_posix()) for file in inside])
        elif not path.is_file():
            raise InputError(f"{path} is not a file or a folder." if path.exists() else f"{path} does not exist.")
        elif _is_zip(path):
            with zipfile.ZipFile(path) as archive:
                yield _in_zip(archive, path.name)
        else:
            yield [on_disk(path, path.name)]
    except (OSError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {path}: {error}.") from error


def _is_zip(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(4) in (b"PK\3\4", b"PK\5\6")


def _in_zip(archive: zipfile.ZipFile, name: str) -> list[File]:
    files = _chosen([File(member, partial(archive.open, member)) for member in sorted(archive.namelist())])
    members = [archive.getinfo(file.name) for file in files]
    # zipfile never reads past a member's stated size, so this bounds what is really inflated.
    if (size := sum(member.file_size for member in members)) > MAX_ZIP_BYTES:
        raise InputError(f"{name} holds {size / 2**30:.1f} GiB of text. The limit for a zip is 4 GiB: unpack it first.")
    if any(member.flag_bits & 1 for member in members):
        raise InputError(f"{name} is protected by a password. Unpack it first.")
    return files


def _chosen(files: list[File]) -> list[File]:
    """An export's own file of chats if it has one, since the rest are attachments and account details."""
    visible = [f for f in files if not any(part.startswith((".", "__MACOSX")) for part in f.name.split("/"))]
    main = [file for file in visible if _MAIN_FILE.fullmatch(PurePosixPath(file.name).name)]
    return main or [file for file in visible if file.suffix in _READABLE]
