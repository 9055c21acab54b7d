"""Messages copied from Telegram Desktop."""

import re
from collections.abc import Iterator

from rootwise.importers.chat_logs import DATE_FIRST, Said, blocks, first_header, read_log
from rootwise.importers.files import File
from rootwise.importers.first_release import as_notes
from rootwise.importers.protocol import Fit, file_importer
from rootwise.importers.records import Options, Record

_HEADER = re.compile(rf"\s*(?P<name>[^\[\]:]{{1,80}}), \[(?P<stamp>{DATE_FIRST})\]:?\s*$")
_FORWARDED = re.compile(r"\[Forwarded from (.{1,80})\]\s*")
_LABEL = re.compile(r"\[(?:In reply to .*| .* )\]\s*")


def fit(file: File) -> Fit:
    return Fit.CLEAR if first_header(file, _HEADER) is not None else Fit.NO


def read(file: File, options: Options) -> Iterator[Record]:
    def messages() -> Iterator[Said]:
        for where, header, lines in blocks(file, _HEADER):
            text = "\n".join(line.rstrip() for line in lines[1:] if not _LABEL.fullmatch(line)).strip()
            if forwarded := _FORWARDED.match(text):
                yield Said(where, header["stamp"], forwarded[1], text[forwarded.end() :])
            else:
                yield Said(where, header["stamp"], header["name"], text)

    yield from read_log("Telegram", file, options, messages)
    yield from as_notes(file, options)


IMPORTER = file_importer("Telegram text", fit, read)
