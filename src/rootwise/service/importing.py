"""Stores what the importers read. Messages get ids from their content, so importing again adds only what is new."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from rootwise.config import Config
from rootwise.contract.messages import Incoming, parse_message
from rootwise.contract.requests import ImportChats
from rootwise.contract.values import optional_identifier
from rootwise.errors import InputError
from rootwise.importers.records import Options, Record, Skipped
from rootwise.records import fingerprint
from rootwise.results import ImportReport
from rootwise.runtime.derive import Deriver
from rootwise.service.add import Intake
from rootwise.service.batch import Batch
from rootwise.service.resend import recognise
from rootwise.store.database import Database

_BATCH_MESSAGES, _BATCH_CHARS = 200, 200_000
_PROBLEMS_KEPT, _HOPELESS = 100, 10_000


@dataclass
class _Tally:
    formats: dict[str, None] = field(default_factory=dict)
    skipped: int = 0
    problems: list[str] = field(default_factory=list)

    def skip(self, where: str, reason: object) -> None:
        self.skipped += 1
        if self.skipped > _HOPELESS and not self.formats:
            raise InputError(" ".join([f"None of the first {_HOPELESS:,} records is a message.", *self.problems[:3]]))
        if len(self.problems) < _PROBLEMS_KEPT:
            self.problems.append(f"{where}: {str(reason).rstrip('.')}.")


def import_chats(request: ImportChats, intake: Intake, deriver: Deriver, config: Config) -> ImportReport:
    """Store every message, and then understand them. A dry run only counts, and estimates the model's work."""
    # Imported late, since the readers bring libraries that no other call needs.
    from rootwise.importers.registry import read_path

    path, tally, added, known = Path(request.path).expanduser(), _Tally(), 0, 0
    rehearsal = _Rehearsal(intake.users.database, request.user_id)

    def batches(tally: _Tally) -> Iterator[Batch]:
        files = read_path(path, Options(request.me, request.date_order))
        return _batches(message for records in files for message in _checked(records, tally, config))

    # Everything is read once before anything is stored, so that a refusal leaves no half of a folder behind.
    for _ in () if request.dry_run else batches(_Tally()):
        pass
    for batch in batches(tally):
        old = rehearsal.count_known(batch) if request.dry_run else len(intake.store(request.user_id, batch).known)
        added, known = added + len(batch.messages) - old, known + old
        if request.progress:
            request.progress("Reading", added + known, None)
    if not added + known:
        raise InputError(" ".join([f"No messages were found in {path.name}.", *tally.problems[:3]]))
    if request.dry_run:
        usage = deriver.reasoner.estimate(rehearsal.lengths)
    else:
        usage = deriver.finish(request.user_id, progress=request.progress).usage
    return ImportReport(tuple(tally.formats), added, known, tally.skipped, tuple(tally.problems), usage)


@dataclass
class _Rehearsal:
    """Stands in for the store in a dry run. `lengths` are those of the user's messages that would be new."""

    database: Database
    user_id: str
    lengths: list[int] = field(default_factory=list)
    _seen: set[str | None] = field(default_factory=set)

    def count_known(self, batch: Batch) -> int:
        with self.database.read(self.user_id) as rows:
            stored = recognise(rows, batch).known
        new = [m for position, m in enumerate(batch.messages) if position not in stored and m.id not in self._seen]
        self._seen.update(message.id for message in batch.messages)
        self.lengths += [len(message.content) for message in new if message.role == "user"]
        return len(batch.messages) - len(new)


def _checked(records: Iterable[Record], tally: _Tally, config: Config) -> Iterator[tuple[str | None, Incoming]]:
    """One file's messages. Repeats are numbered within it, so that a second copy of the file gives the same ids."""
    seen: Counter[str] = Counter()
    for record in records:
        if isinstance(record, Skipped):
            tally.skip(record.where, record.reason)
            continue
        try:
            session_id = optional_identifier(record.session_id, "its session id")
            message = parse_message(record.message, config)
        except InputError as error:
            tally.skip(record.where, error)
            continue
        if message.content.strip():
            tally.formats[record.format] = None
            # A dated message is the same one in any file. An undated one is known by its conversation.
            key = fingerprint(message.at or session_id, message.name or message.role, message.content)[:16]
            if not message.id:
                seen[key] += 1
            yield session_id, replace(message, id=message.id or f"i_{fingerprint(key, seen[key])[:14]}")


def _batches(messages: Iterable[tuple[str | None, Incoming]]) -> Iterator[Batch]:
    received = datetime.now(UTC)
    held: dict[str | None, Incoming] = {}
    session, size = None, 0
    for session_id, message in messages:
        if held and (
            session_id != session or len(held) == _BATCH_MESSAGES or size > _BATCH_CHARS or message.id in held
        ):
            yield Batch(list(held.values()), session, None, received, from_a_file=True)
            held, size = {}, 0
        held[message.id], session, size = message, session_id, size + len(message.content)
    if held:
        yield Batch(list(held.values()), session, None, received, from_a_file=True)
