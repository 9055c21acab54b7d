"""Lists the files of a folder or a zip, and says which of them cannot hold the user's chats or notes."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import SpooledTemporaryFile
from typing import IO

from rootwise.errors import InputError
from rootwise.importers.files import File, on_disk

MAX_ZIP_BYTES = 4 * 2**30
WEB_PAGE = "a web page. If it is an export, such as Google Takeout's, ask for JSON instead"
_ZIP_IN_MEMORY = 256 * 2**20
_MOST_ZIP_LEVELS = 2
_READABLE = (".json", ".jsonl", ".ndjson", ".txt", ".md", ".markdown", ".csv", ".tsv")
# What lies beside or below one of these is attachments, tool output and account details, mostly by other authors.
_MAIN_FILE = re.compile(
    r"conversations(-\d+)?\.json|result\.json|_chat\.txt|(rollout-.*)?[0-9a-f]{8}(-[0-9a-f]{4,12}){4}\.jsonl", re.I
)
_MEMORIES = re.compile(r"memories(-\d+)?(\.json|\.zip)?", re.IGNORECASE)


@dataclass
class Contents:
    files: list[File] = field(default_factory=list)
    # The reason, by the file's name.
    left_out: dict[str, str] = field(default_factory=dict)


@contextmanager
def open_files(path: Path) -> Iterator[Contents]:
    """The file itself, or those in a folder or a zip."""
    with ExitStack() as opened:
        walk = _Walk(opened)
        try:
            if path.is_dir():
                inside = sorted(file for file in path.rglob("*") if file.is_file())
                walk.add([on_disk(file, file.relative_to(path).as_posix()) for file in inside], zip_level=0)
            elif not path.is_file():
                raise InputError(f"{path} is not a file or a folder." if path.exists() else f"{path} does not exist.")
            elif _is_zip(path):
                walk.add_zip(opened.enter_context(path.open("rb")), path.name, "", zip_level=1)
            else:
                walk.contents.files.append(on_disk(path, path.name))
        except (OSError, zipfile.BadZipFile, NotImplementedError) as error:
            raise InputError(f"Cannot read {path}: {error}.") from error
        neighbours = {file.name: file for file in walk.contents.files}
        for file in walk.contents.files:
            file.neighbours = neighbours
        yield walk.contents


def _is_zip(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(4) in (b"PK\3\4", b"PK\5\6")


@dataclass
class _Walk:
    opened: ExitStack
    contents: Contents = field(default_factory=Contents)
    _inflated: int = 0

    def add(self, files: list[File], zip_level: int, main_name: str = "") -> None:
        paths = {file: PurePosixPath(file.name) for file in files}
        main = {
            file
            for file, path in paths.items()
            if (_MAIN_FILE.fullmatch(path.name) or path.name == main_name) and not _hidden_part(file.name)
        }
        exports = {paths[file].parent for file in main}
        for file, path in paths.items():
            if hidden := _hidden_part(file.name):
                self.contents.left_out[hidden] = "hidden"
            elif file not in main and exports.intersection(path.parents) and not _holds_memories(path):
                self.contents.left_out[file.name] = "it lies beside an export's chats, so it is taken for an attachment"
            elif file.suffix == ".zip" and zip_level < _MOST_ZIP_LEVELS:
                self._add_inner_zip(file, zip_level)
            elif file.suffix in _READABLE:
                self.contents.files.append(file)
            else:
                self.contents.left_out[file.name] = WEB_PAGE if file.suffix == ".html" else "not a kind that is read"

    def add_zip(self, stream: IO[bytes], name: str, prefix: str, zip_level: int) -> None:
        archive = self.opened.enter_context(zipfile.ZipFile(stream))
        members = sorted((m for m in archive.infolist() if not m.is_dir()), key=lambda member: member.filename)
        wanted = [member for member in members if member.filename.lower().endswith((*_READABLE, ".zip"))]
        # zipfile never reads past a member's stated size, so this bounds what is really inflated.
        self._inflated += sum(member.file_size for member in wanted)
        if self._inflated > MAX_ZIP_BYTES:
            size = self._inflated / 2**30
            raise InputError(f"{name} holds {size:.1f} GiB of text. The limit for a zip is 4 GiB: unpack it first.")
        if any(member.flag_bits & 1 for member in wanted):
            raise InputError(f"{name} is protected by a password. Unpack it first.")
        files = [File(prefix + member.filename, partial(archive.open, member)) for member in members]
        # WhatsApp for Android names the chat as it names the zip.
        chat = f"{PurePosixPath(name).stem}.txt" if "whatsapp" in name.lower() else ""
        first = len(self.contents.files)
        self.add(files, zip_level, chat)
        self._leave_out_uploads(first, prefix)

    def _add_inner_zip(self, file: File, zip_level: int) -> None:
        try:
            stream = self.opened.enter_context(file.open_bytes())
            if zip_level:
                # Reading a zip means seeking, and each seek back in a compressed stream starts from its beginning.
                copy = self.opened.enter_context(SpooledTemporaryFile(_ZIP_IN_MEMORY))  # noqa: SIM115
                shutil.copyfileobj(stream, copy)
                stream = copy
            self.add_zip(stream, file.name, f"{file.name}/", zip_level + 1)
        except (InputError, OSError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            self.contents.left_out[file.name] = str(error)

    def _leave_out_uploads(self, first: int, prefix: str) -> None:
        """An export that is a zip of zips, as from ChatGPT's Privacy Portal, has one of chats and others of uploads."""
        files = self.contents.files[first:]
        nested = {file: PurePosixPath(file.name) for file in files if ".zip/" in file.name.removeprefix(prefix).lower()}
        main = {file for file, path in nested.items() if _MAIN_FILE.fullmatch(path.name)}
        uploads = {
            file: path for file, path in nested.items() if main and file not in main and not _holds_memories(path)
        }
        self.contents.left_out |= {
            file.name: "it is packed with an export, so it is taken for an upload" for file in uploads
        }
        self.contents.files[first:] = [file for file in files if file not in uploads]


def _holds_memories(path: PurePosixPath) -> bool:
    return path.suffix in (".json", ".zip") and any(map(_MEMORIES.fullmatch, path.parts[-2:]))


def _hidden_part(name: str) -> str:
    """The name up to its first hidden folder or file, if it has one."""
    match = re.match(r"(.*?/)??(\.[^./]|__MACOSX)[^/]*", name)
    return match[0] if match else ""
