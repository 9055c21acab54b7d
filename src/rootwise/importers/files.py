"""A file as a stream of text."""

import codecs
import io
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, TextIO

import chardet

from rootwise.errors import InputError

MAX_RECORD_CHARS = 64 * 2**20
_BLOCK = 2**20
_ENCODING_SAMPLE = 32 * 2**20
# One code page for each script. Several for the Latin script cannot be told apart in a short file.
_ENCODINGS = """ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32
    cp1252 cp1251 koi8-r cp1253 cp1255 cp1256 cp874 cp932 euc-jp gb18030 big5 cp949"""


def too_long() -> InputError:
    return InputError(f"One record has more than {MAX_RECORD_CHARS:,} characters.", code="too_large")


@dataclass(eq=False)
class File:
    """A file that can be read more than once."""

    name: str
    open_bytes: Callable[[], IO[bytes]]
    # By name, all the files of its folder or zip.
    neighbours: Mapping[str, "File"] = field(default_factory=dict, repr=False)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """The decoded text, with every kind of line end as a line feed."""
        try:
            encoding = self._encoding
            with io.TextIOWrapper(self.open_bytes(), encoding, errors="replace") as stream:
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
        if not (found or "").lower().startswith(("utf-16", "utf-32")):
            _refuse_damaged_utf8(sample, self.name)
        # ASCII is part of UTF-8, which the rest of a longer file may need.
        return "utf-8" if found is None or found == "ascii" else found


def _refuse_damaged_utf8(sample: bytes, name: str) -> None:
    """One stray byte makes UTF-8 look like a code page, in which every other accent would be misread."""
    try:
        codecs.getincrementaldecoder("utf-8")().decode(sample)
    except UnicodeDecodeError as error:
        valid = sample.decode(errors="ignore")
        if len(valid) - len(valid.encode("ascii", "ignore")) >= len(sample) - len(valid.encode()):
            line = sample.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"{name} looks like UTF-8, but line {line} has a byte that is not. Save it as UTF-8 again."
            ) from None


def on_disk(path: Path, name: str) -> File:
    return File(name, lambda: path.open("rb"))


def standard_input() -> File:
    """Its bytes are decoded like a file's. Python would take them for the console's code page."""
    return File("standard input", partial(io.BytesIO, sys.stdin.buffer.read()))
