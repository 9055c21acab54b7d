"""DiscordChatExporter's plain text."""

import re
from collections.abc import Iterator
from itertools import takewhile

from rootwise.importers.chat_logs import DATE_FIRST, Said, blocks, read_log
from rootwise.importers.files import File
from rootwise.importers.protocol import Fit, file_importer
from rootwise.importers.records import Options, Record

_OPENING = re.compile(r"\s*={20,}\s+Guild: .*\s+Channel: ")
_HEADER = re.compile(
    rf"\s*\[(?P<stamp>{DATE_FIRST}|\d\d-\w{{3}}-\d\d \d\d:\d\d \w\w)\] (?P<name>.{{1,80}}?)(?: \(pinned\))?\s*$"
)
# What follows a message's own text: {Attachments}, {Embed}, {Forwarded Message}, or the file's last lines.
_END_OF_TEXT = re.compile(r"\s*(?:\{[A-Z][A-Za-z ]+\}|={20,})\s*")


def is_discord_text(file: File) -> bool:
    return bool(_OPENING.search(file.start[:2000]))


def fit(file: File) -> Fit:
    return Fit.CERTAIN if is_discord_text(file) else Fit.NO


def read(file: File, options: Options) -> Iterator[Record]:
    def messages() -> Iterator[Said]:
        for where, header, lines in blocks(file, _HEADER):
            own = takewhile(lambda line: not _END_OF_TEXT.fullmatch(line), lines[1:])
            yield Said(where, header["stamp"], header["name"], "\n".join(map(str.rstrip, own)).strip())

    return read_log("Discord", file, options, messages)


IMPORTER = file_importer("Discord text", fit, read)
