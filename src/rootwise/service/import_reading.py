"""Checks what the importers read, and gives each message an id from its content, the same in every import."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from rootwise.config import Config
from rootwise.contract.messages import Incoming, parse_message
from rootwise.contract.values import moment, optional_identifier
from rootwise.errors import InputError
from rootwise.importers.records import Entry, LeftOut, Misreading, Record, Skipped, UnreadDate
from rootwise.records import fingerprint


@dataclass(frozen=True)
class Checked:
    """A message that is ready to store, unless it is a `misreading`."""

    id: str
    message: Incoming
    entry: Entry
    session_id: str | None
    scope: str | None
    misreading: Misreading | None


def checked(records: Iterable[Record], config: Config) -> Iterator[Checked | Skipped | UnreadDate | LeftOut]:
    """One file's messages. Repeats are numbered within it, so that a second copy of the file gives the same ids."""
    seen: Counter[tuple[str | None, str]] = Counter()
    for record in records:
        if not isinstance(record, Entry | Misreading):
            yield record
            continue
        entry, misreading = (record.entry, record) if isinstance(record, Misreading) else (record, None)
        try:
            session_id = optional_identifier(entry.session_id, "its session id")
            scope = optional_identifier(entry.scope, "its scope")
            message = parse_message(entry.message, config)
        except InputError as error:
            if not misreading:
                yield from _unread_date(entry)
                yield Skipped(entry.where, str(error))
            continue
        # A dated message is the same one in any file. An undated one is known by its conversation.
        key = fingerprint(message.at or session_id, message.name or message.role, message.content)[:16]
        counted = (misreading.cause if misreading else None, message.id or key)
        if entry.copied or not message.id:
            seen[counted] += 1
        if message.content.strip() and not (entry.copied and seen[counted] > 1):
            id_ = message.id or f"i_{fingerprint(key, seen[counted])[:14]}"
            yield Checked(id_, replace(message, id=id_), entry, session_id, scope, misreading)


def _unread_date(entry: Entry) -> Iterator[UnreadDate]:
    try:
        moment(entry.message.get("at"), "at")
    except InputError:
        yield UnreadDate(entry.where, str(entry.message["at"]))
