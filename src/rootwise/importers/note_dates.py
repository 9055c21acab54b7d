"""The dates of a note: its own, and those of the lines that begin its entries."""

import re

from rootwise.contract.arguments import DateOrder
from rootwise.errors import InputError
from rootwise.importers.files import File
from rootwise.importers.front_matter import FrontMatter, stamps_of
from rootwise.importers.records import UnreadDate
from rootwise.importers.stamps import CLOCK, DATE, read_stamp
from rootwise.text.dates import CALENDAR_WORDS

_WORD = r"[^\W\d_]+\.?"
_DAY = r"\d{1,2}(?:[^\W\d_]{1,2}|\.)?"
_NAMED = rf"(?:{_DAY} (?:\w\w )?{_WORD}(?: \w\w)?|{_WORD} {_DAY}),? \d{{4}}|\d{{4}}[年년] ?\d\d?[月월] ?\d\d?[日일]"
_STAMP = rf"(?P<date>{DATE}|{_NAMED})(?!\d)(?P<time>(?:,? |T| at ){CLOCK}(?: ?[ap]m|Z|[+-]\d\d:?\d\d)?)?"
# A weekday may stand before the date, and a heading may go on with a title.
_HEADING = re.compile(rf"(?:(?P<before>[^\W\d_][\w.-]*),? )??{_STAMP}(?P<title>\W.*)?", re.IGNORECASE)
_MARKS = re.compile(r"^\s*(?:- +)?(?:#+ +|date: *)?|\[\[|\]\]|\*\*|[\"']", re.IGNORECASE)
_CALENDAR_WORDS = set(CALENDAR_WORDS.split())
_LONGEST_LINE = 200


def date_in_line(line: str) -> str | None:
    """The date as written, if the line is one, or is a heading that begins with one. It may be incomplete."""
    if len(line) > _LONGEST_LINE or not any(map(str.isdigit, line)):
        return None
    is_heading, text = bool(re.match(r"\s*(?:- +)?#+ ", line)), _MARKS.sub("", line).strip().rstrip(":")
    if match := _HEADING.fullmatch(text):
        stamp = match["date"] + (match["time"] or "")
        # A section's number is no date.
        if match["title"] and re.fullmatch(r"\d\d?\.\d\d?\.\d\.?", match["date"]):
            return None
        if is_heading and not match["before"]:
            return stamp
        # "Due 1 June 2024" and "- 1 June 2024" mention a day, and do not date what follows.
        if line.lstrip().startswith("- ") and not is_heading:
            return None
        title, before = (match["title"] or "").strip(" ,()"), match["before"] or ""
        if _is_weekday(before) and (is_heading or _is_weekday(title)) and (is_heading or _is_readable(stamp)):
            return stamp
    words = re.findall(r"[^\W\d_]{3,}", text.lower())
    is_partial = _CALENDAR_WORDS.issuperset(words) if words else re.fullmatch(r"\d{4}(-\d\d)?|\d\d?/\d\d?", text)
    return text if is_heading and is_partial else None


def _is_weekday(word: str) -> bool:
    """In any language. No word at all passes too."""
    return not word or word.lower().rstrip(".") in _CALENDAR_WORDS or _is_readable(f"{word}, 2024-01-15")


def _is_readable(stamp: str) -> bool:
    """A line of three numbers counts, so that it is reported if it is no date."""
    try:
        return bool(re.match(DATE, stamp) or read_stamp(stamp, "dmy"))
    except InputError:
        return False


def date_of_file(file: File, front: FrontMatter, order: DateOrder) -> tuple[str | None, list[UnreadDate]]:
    """The best of the file's own dates that can be read, and the better ones that cannot."""
    unread = []
    for stamp in stamps_of(file, front):
        try:
            read_stamp(stamp, order)
        except InputError:
            unread.append(UnreadDate(file.name, stamp))
        else:
            return stamp, unread
    return None, unread
