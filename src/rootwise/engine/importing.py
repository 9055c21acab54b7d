"""Stores what the importers read. Messages get ids from their content, so importing again adds only what is new."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from rootwise.engine.arguments import optional_identifier
from rootwise.engine.intake import take_in
from rootwise.engine.parsing import Incoming, parse_message
from rootwise.engine.resend import Batch, recognise
from rootwise.engine.workspace import Workspace
from rootwise.errors import InputError
from rootwise.importers.detect import read_path
from rootwise.importers.records import Options, Record, Skipped
from rootwise.records import fingerprint
from rootwise.results import ImportReport, Progress, Usage

_BATCH_MESSAGES, _BATCH_CHARS = 200, 200_000
_PROBLEMS_KEPT = 100


@dataclass
class _Tally:
    formats: dict[str, None] = field(default_factory=dict)
    skipped: int = 0
    problems: list[str] = field(default_factory=list)

    def skip(self, where: str, reason: object) -> None:
        self.skipped += 1
        if len(self.problems) < _PROBLEMS_KEPT:
            self.problems.append(f"{where}: {str(reason).rstrip('.')}.")


def import_path(
    space: Workspace, user_id: str, path: Path, options: Options, dry_run: bool, progress: Progress | None
) -> ImportReport:
    """Store every message, to be understood afterwards. A dry run only counts, and estimates the model's work."""
    tally, added, known, lengths = _Tally(), 0, 0, []
    counted: set[str | None] = set()
    for batch in _batches(message for file in read_path(path, options) for message in _checked(space, file, tally)):
        if dry_run:
            with space.database.read(user_id) as rows:
                old = {*recognise(rows, batch), *(i for i, m in enumerate(batch.messages) if m.id in counted)}
            counted.update(message.id for message in batch.messages)
            lengths += [len(m.content) for i, m in enumerate(batch.messages) if i not in old and m.role == "user"]
        count = len(old if dry_run else take_in(space, user_id, batch).known)
        added, known = added + len(batch.messages) - count, known + count
        if progress:
            progress("Reading", added + known, None)
    if not added + known:
        raise InputError(" ".join([f"No messages were found in {path.name}.", *tally.problems[:3]]))
    usage = space.reasoner.estimate(lengths) if dry_run else Usage()
    return ImportReport(tuple(tally.formats), added, known, tally.skipped, tuple(tally.problems), usage)


def _checked(space: Workspace, records: Iterable[Record], tally: _Tally) -> Iterator[tuple[str | None, Incoming]]:
    """One file's messages. Repeats are numbered within it, so that a second copy of the file gives the same ids."""
    seen: Counter[str] = Counter()
    for record in records:
        if isinstance(record, Skipped):
            tally.skip(record.where, record.reason)
            continue
        try:
            session_id = optional_identifier(record.session_id, "its session id")
            message = parse_message(record.message, space.config)
        except InputError as error:
            tally.skip(record.where, error)
            continue
        if message.content.strip():
            tally.formats[record.format] = None
            # A dated message is the same one in any file. An undated one is known by its conversation.
            key = fingerprint(message.at or session_id, message.name or message.role, message.content)[:16]
            seen[key] += not message.id
            yield session_id, replace(message, id=message.id or f"i_{fingerprint(key, seen[key])[:14]}")


def _batches(messages: Iterable[tuple[str | None, Incoming]]) -> Iterator[Batch]:
    received = datetime.now(UTC)
    held: dict[str | None, Incoming] = {}
    session, size = None, 0
    for session_id, message in messages:
        if held and (
            session_id != session or len(held) == _BATCH_MESSAGES or size > _BATCH_CHARS or message.id in held
        ):
            yield Batch(list(held.values()), session, None, received, {})
            held, size = {}, 0
        held[message.id], session, size = message, session_id, size + len(message.content)
    if held:
        yield Batch(list(held.values()), session, None, received, {})
