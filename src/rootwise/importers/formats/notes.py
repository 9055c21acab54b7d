"""Plain text and Markdown that the user wrote. Each paragraph is a message, dated by the heading above it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from rootwise.errors import InputError
from rootwise.importers.files import File
from rootwise.importers.protocol import Fit, file_importer
from rootwise.importers.records import Entry, Options
from rootwise.importers.stamps import DATE, find_order, read_stamp

_DATE_LINE = re.compile(
    rf"\s*(?:#+ +|date: *)?[\"']?({DATE}|\w+ \w+,? \d{{4}})[\"']?(?:[ T]\d\d:\S+)?:?\s*", re.IGNORECASE
)
_DATE_IN_NAME = re.compile(r"\d{4}-\d\d-\d\d")
_LIST_MARK = re.compile(r"\s*(?:[-*+]|\d+[.)]) +(?:\[[ xX]\] +)?")
_BREAK = re.compile(r"\s*(?:#+ .*|[-=*_]{3,})?\s*")
_LONGEST_PARAGRAPH = 20_000


def fit(file: File) -> Fit:
    return Fit.POSSIBLE


def read(file: File, options: Options) -> Iterator[Entry]:
    stamps = ((f"{file.name}, line {n}", match[1]) for n, line in file.lines() if (match := _DATE_LINE.fullmatch(line)))
    order = find_order(stamps, options)
    at: datetime | None = None
    with suppress(InputError):
        at = read_stamp("".join(_DATE_IN_NAME.findall(file.name)[-1:]), order)
    for number, text in _paragraphs(file):
        with suppress(InputError):
            if match := _DATE_LINE.fullmatch(text):
                at = read_stamp(match[1], order)
                continue
        yield Entry("notes", f"{file.name}, line {number}", None, {"role": "user", "content": text, "at": at})


def _paragraphs(file: File) -> Iterator[tuple[int, str]]:
    """Paragraphs, list items, code blocks and date lines. Other headings and front matter are left out."""
    first, text, fenced, front_matter = 0, "", False, False
    for number, line in file.lines():
        line = line.rstrip()
        if line == "---":
            front_matter = number == 1 and "\n---" in file.start
        dated, item = _DATE_LINE.fullmatch(line), _LIST_MARK.match(line)
        ends = not fenced and (dated or item or front_matter or _BREAK.fullmatch(line))
        if text and (ends or len(text) > _LONGEST_PARAGRAPH):
            yield first, text
            text = ""
        if ends and dated:
            yield number, line
        elif not ends or (item and not front_matter):
            fence = line.lstrip().startswith("```")
            # Lines wrapped by an editor are one sentence, so they are joined. Code and quotes keep their lines.
            joint = "\n" if fenced or fence or line.startswith(">") or text.endswith("```") else " "
            first, text = (first, text + joint + line) if text else (number, line[item.end() if item else 0 :].strip())
            fenced ^= fence
    if text:
        yield first, text


IMPORTER = file_importer("notes", fit, read)
