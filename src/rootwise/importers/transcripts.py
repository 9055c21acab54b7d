"""Makes the records of a conversation that was saved or copied as text."""

from collections.abc import Iterator, Sequence

from rootwise.importers.files import File
from rootwise.importers.first_release import as_notes
from rootwise.importers.front_matter import front_matter, stamps_of
from rootwise.importers.note_dates import date_of_file
from rootwise.importers.paragraphs import paragraphs
from rootwise.importers.records import Entry, Options, Record
from rootwise.importers.stamps import find_order, read_stamp
from rootwise.importers.turns import Turn
from rootwise.records import fingerprint


def read_turns(
    format_: str, file: File, options: Options, turns: Sequence[Turn], speakers: dict[str | None, dict[str, str]]
) -> Iterator[Record]:
    """`speakers` has the role, and any name, for each label. Text above the first label may be anyone's."""
    front = front_matter(file)
    order = find_order(((file.name, stamp) for stamp in stamps_of(file, front)), options)
    stamp, unread = date_of_file(file, front, order)
    yield from unread
    at = read_stamp(stamp, order) if stamp else None
    session = f"chat-{fingerprint(*(turn.text for turn in turns[1:3]))[:12]}"
    for turn in turns:
        who = speakers.get(turn.name, {"role": "other"})
        texts = [turn.text] if turn.name else [text for _, text in paragraphs(enumerate(turn.lines))]
        for text in texts:
            fields = {**who, "content": text, "at": at}
            yield Entry(format_, f"{file.name}, line {turn.line}", session, fields, who.get("name"))
    yield from as_notes(file, options)
