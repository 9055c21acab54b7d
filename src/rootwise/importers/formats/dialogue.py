"""Any other text in which named people take turns. It must not pass for the user's notes."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from rootwise.importers.files import File
from rootwise.importers.front_matter import body, front_matter
from rootwise.importers.note_dates import date_in_line
from rootwise.importers.protocol import Fit, file_importer
from rootwise.importers.records import LeftOut, Options, Record, speaker
from rootwise.importers.transcripts import read_turns
from rootwise.importers.turns import ALONE, IN_LINE, NAME, Turn, turns
from rootwise.text.language import speaks_of_self

_TIME = r"\d{1,2}[:.]\d\d"
# "Mar 23, 9:05 PM - Ana: Hello", "Ana (21:05): Hello", "Ana — Today at 9:05 PM", "23/03/2024 21:05<tab>Ana<tab>Hello"
_WITH_TIMES = [
    re.compile(rf".{{0,30}}?\d[./-]\d{{1,4}}\W{{0,2}}\] {NAME}:\s(?P<text>.*)"),
    re.compile(rf".{{0,30}}?{_TIME}(?:[:.]\d+)*(?: ?[APap]\.?[Mm]\.?)?\W{{1,4}}{NAME}(?:[:>]\s|\t)(?P<text>.*)"),
    re.compile(
        rf"\W{{0,4}}{NAME}\W{{1,4}}(?:\w+ at |[\w ,./-]{{0,20}}?\d{{2}},? )?"
        rf"{_TIME}[\d:]*(?: ?[APap][Mm])?(?:[\])*]*:\s|\W*$)(?P<text>.*)"
    ),
]
# So many turns between so few speakers are a conversation in any language.
_MANY_TURNS, _TURNS_A_SPEAKER = 10, 4


def fit(file: File) -> Fit:
    return Fit.PLAUSIBLE if _label(file) else Fit.NO


def read(file: File, options: Options) -> Iterator[Record]:
    label = _label(file) or IN_LINE
    found = list(turns(body(file, front_matter(file)), label.match))
    names = {turn.name for turn in found if turn.name}
    listed = ", ".join(sorted(names)[:5])
    if label in _WITH_TIMES:
        yield LeftOut(f"it looks like a conversation ({listed}), with times in a layout that is not read")
    elif len(file.neighbours) > 1 and not any(map(options.is_me, names)):
        # One doubtful note should not stop a whole folder.
        yield LeftOut(f"it looks like a conversation ({listed}). Import it by itself, and say which one you are")
    else:
        yield from read_turns("dialogue", file, options, found, {name: speaker(name, options) for name in names})


def _label(file: File) -> re.Pattern[str] | None:
    lines = list(enumerate(file.start.split("\n"), 1))[front_matter(file).last_line :]
    # A diary's template repeats its labels each day, so each day is judged by itself.
    days = [list(day) for is_date, day in groupby(lines, lambda line: bool(date_in_line(line[1]))) if not is_date]
    for label in (*_WITH_TIMES, IN_LINE, ALONE):
        if any(_is_conversation(list(turns(day, label.match)), label, is_whole=len(days) == 1) for day in days):
            return label
    return None


def _is_conversation(found: Sequence[Turn], label: re.Pattern[str], *, is_whole: bool) -> bool:
    above, *spoken = found
    order = [name for name, _ in groupby(turn.name for turn in spoken)]
    speakers = set(order)
    # A label in a line vouches only for its own paragraph.
    said = [(turn.name, turn.text if label is ALONE else turn.text.split("\n\n")[0]) for turn in spoken]
    talking = {name for name, text in said if speaks_of_self(text) or "?" in text}
    if len(order) >= max(_MANY_TURNS, _TURNS_A_SPEAKER * len(speakers)):
        return True
    if len(order) > len(speakers):
        return len(talking) > (1 if label is ALONE else 0)
    # No one speaks twice. Headings do that too, so it takes lines that are all labelled, and all talk.
    opens_the_file = is_whole and sum(1 for line in above.lines if line.strip()) <= 2
    return label is not ALONE and opens_the_file and len(talking) == len(speakers) > 1


IMPORTER = file_importer("dialogue", fit, read)
