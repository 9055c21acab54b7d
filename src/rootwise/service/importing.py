"""Stores what the importers read, and takes an import back. Importing again adds only what is new."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from rootwise.config import Config
from rootwise.contract.messages import Incoming
from rootwise.contract.requests import ImportChats, UndoImport
from rootwise.errors import InputError, NotFoundError
from rootwise.importers.records import LeftOut, Options, Skipped, UnreadDate
from rootwise.results import ImportReport, Receipt, Usage
from rootwise.runtime.background import Scheduler
from rootwise.runtime.derive import Deriver
from rootwise.service.add import Intake
from rootwise.service.batch import Batch
from rootwise.service.forget import drop_messages
from rootwise.service.import_reading import Checked, checked
from rootwise.service.import_repair import IMPORT_KEY, Repairs
from rootwise.service.import_survey import Survey
from rootwise.service.rederive import rederive
from rootwise.service.resend import recognise
from rootwise.store.database import Database

_BATCH_MESSAGES, _BATCH_CHARS = 200, 200_000


def import_chats(
    request: ImportChats, intake: Intake, deriver: Deriver, scheduler: Scheduler, config: Config
) -> ImportReport:
    """Store every message, and then understand them. A dry run only counts, and estimates the model's work."""
    path, options, user_id = Path(request.path).expanduser(), Options(request.me, request.date_order), request.user_id
    repairs, rehearsal = Repairs(intake.users.database, user_id), _Rehearsal(intake.users.database, user_id)
    # Everything is read once before anything is stored, so that a refusal leaves no half of a folder behind.
    survey = _survey(path, options, repairs, config)
    messages = (
        item
        for name, items in _files(path, options, config)
        for item in items
        if isinstance(item, Checked) and not item.misreading and not repairs.was_forgotten(name, item)
    )
    added = done = 0
    for batch in _batches(messages, survey.import_id):
        known = rehearsal.count_known(batch) if request.dry_run else len(intake.store(user_id, batch).known)
        added, done = added + len(batch.messages) - known, done + len(batch.messages)
        if request.progress:
            request.progress("Reading", done, survey.total)
    if request.dry_run:
        return survey.report(added, len(repairs.misread), deriver.reasoner.estimate(rehearsal.lengths))
    if repairs.misread:
        drop_messages(intake.users, intake.encoder, user_id, repairs.misread)
    if request.wait:
        return survey.report(added, len(repairs.misread), deriver.finish(user_id, progress=request.progress).usage)
    scheduler.request(user_id)
    return survey.report(added, len(repairs.misread), Usage())


def undo_import(request: UndoImport, deriver: Deriver, scheduler: Scheduler) -> Receipt:
    user_id = request.user_id
    with deriver.users.database.read(user_id) as rows:
        ids = [m.message.id for m in rows.messages_after() if m.message.metadata.get(IMPORT_KEY) == request.id]
    if not ids:
        raise NotFoundError(f"User {user_id!r} has no messages that the import {request.id!r} added.")
    removed = drop_messages(deriver.users, deriver.encoder, user_id, ids, keep_forgotten=True)
    return rederive(Receipt(message_ids=tuple(ids), removed=tuple(removed)), user_id, deriver, scheduler)


def _files(
    path: Path, options: Options, config: Config
) -> Iterator[tuple[str, Iterator[Checked | Skipped | UnreadDate | LeftOut]]]:
    # Imported late, since the readers bring libraries that no other call needs.
    from rootwise.importers.registry import read_path

    return ((name, checked(records, config)) for name, records in read_path(path, options))


def _survey(path: Path, options: Options, repairs: Repairs, config: Config) -> Survey:
    survey = Survey(options)
    try:
        for name, items in _files(path, options, config):
            repairs.look_through(name, survey.through(name, items))
    except InputError as error:
        # Who the user is gets asked first.
        if error.code == "date_order_needed" and not options.date_order:
            _survey(path, Options(options.me, "dmy"), repairs, config)
        raise
    survey.require_user(path.name)
    survey.require_messages(path.name)
    repairs.leave_alone(survey.ids)
    return survey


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


def _batches(messages: Iterable[Checked], import_id: str) -> Iterator[Batch]:
    received = datetime.now(UTC)
    held: dict[str, Incoming] = {}
    session, scope, size = None, None, 0

    def batch() -> Batch:
        return Batch([*held.values()], session, None, received, {IMPORT_KEY: import_id}, from_a_file=True, scope=scope)

    for item in messages:
        is_full = len(held) == _BATCH_MESSAGES or size > _BATCH_CHARS
        if held and (is_full or (item.session_id, item.scope) != (session, scope) or item.id in held):
            yield batch()
            held, size = {}, 0
        held[item.id], session, scope = item.message, item.session_id, item.scope
        size += len(item.message.content)
    if held:
        yield batch()
