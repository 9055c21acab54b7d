"""WhatsApp's text export, from Android or iOS."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from rootwise.errors import InputError
from rootwise.importers.files import File
from rootwise.importers.protocol import Fit, file_importer
from rootwise.importers.records import Entry, Options, Record, Skipped, require_me, speaker
from rootwise.importers.stamps import CLOCK, DATE, find_order, read_stamp

_HEADER = re.compile(rf"\s*\[?(?P<stamp>{DATE},?\s+{CLOCK})(?:\]|\s+[-–])\s+(?P<rest>.*)")
_INVISIBLE = re.compile("[\u200e\u200f\u202a-\u202e\u2068\u2069\ufeff]")
_SAID = re.compile(r"~?\s*(?P<name>[^:\"“]{1,80}?):(?:\s|$)(?P<text>.*)")
_NO_TEXT = re.compile(r"<[^<>]+>|null|This message was deleted\.?|You deleted this message\.?|\S+ \(file attached\)")
_EDITED = re.compile(r"\s*<This message was edited>$")


def fit(file: File) -> Fit:
    lines = [line for line in file.start.split("\n")[:200] if line.strip()]
    headers = [row for row, line in enumerate(lines) if _HEADER.match(_INVISIBLE.sub("", line))]
    return Fit.CERTAIN if headers and (headers[0] == 0 or (headers[0] < 10 and len(headers) > 1)) else Fit.NO


def read(file: File, options: Options) -> Iterator[Record]:
    require_me((name for _, _, name, _ in _messages(file)), options, file.name)
    stamps = ((f"{file.name}, line {n}", m["stamp"]) for n, line in file.lines() if (m := _header(line)))
    order = find_order(stamps, options)
    for where, stamp, name, lines in _messages(file):
        text = _EDITED.sub("", "\n".join(lines).strip())
        try:
            at = read_stamp(stamp, order)
        except InputError as error:
            yield Skipped(where, str(error))
        else:
            fields = speaker(name, options) | {"content": "" if _NO_TEXT.fullmatch(text) else text, "at": at}
            yield Entry("WhatsApp", where, f"{PurePosixPath(file.name).stem[:200]}-{at:%Y-%m-%d}", fields)


def _header(line: str) -> re.Match[str] | None:
    return _HEADER.match(_INVISIBLE.sub("", line))


def _messages(file: File) -> Iterator[tuple[str, str, str, list[str]]]:
    """Each message's place, time, speaker and lines. The app's own notices are left out."""
    current = None
    for number, line in file.lines():
        if header := _header(line):
            yield from filter(None, [current])
            # iOS gives notices a speaker, and marks them with U+200E.
            said = None if ": \u200e" in line else _SAID.match(header["rest"])
            current = (
                (f"{file.name}, line {number}", header["stamp"], said["name"], [said["text"].rstrip()])
                if said
                else None
            )
        elif current:
            current[3].append(_INVISIBLE.sub("", line).rstrip())
    yield from filter(None, [current])


IMPORTER = file_importer("WhatsApp", fit, read)
