"""One SQLite file, shared by any number of threads and processes."""

import sqlite3
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, delete, event, insert, select
from sqlalchemy.exc import OperationalError

from rootwise.errors import InputError, StoreError
from rootwise.forks import no_fork
from rootwise.store.schema import settings

_BUSY_SECONDS = 120
_CHECKPOINT_WAIT_MS, _CHECKPOINT_PAUSE = 50, 0.15
# Keys in `settings` that say what an erasure has left to do.
_REWRITE_FILE, _EMPTY_LOG = "unscrubbed", "log unscrubbed"


def _configure(connection: sqlite3.Connection, _record: Any) -> None:
    connection.isolation_level = None
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute("PRAGMA synchronous = FULL")


def _create(path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
    except OSError as error:
        raise StoreError(f"Cannot create {path}: {error.strerror}.") from error


class SQLite:
    def __init__(self, path: Path, *, create: bool) -> None:
        if not path.exists():
            if not create:
                raise StoreError(f"There is no store at {path}.")
            _create(path)
        self.name = str(path)
        # Threads queue here rather than in SQLite's busy handler, which sleeps and is unfair.
        self._writer = threading.RLock()
        self._engine = create_engine(
            URL.create("sqlite", database=self.name),
            connect_args={"timeout": _BUSY_SECONDS},
            max_overflow=-1,
            hide_parameters=True,
        )
        event.listen(self._engine, "connect", _configure)
        # A child that inherits an open connection takes its parent's file locks for its own, and loses writes.
        no_fork.before_each_fork(self.close)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        with no_fork, self._engine.connect() as connection:
            yield connection

    def reading(self) -> AbstractContextManager[Connection]:
        return self._starting("BEGIN")

    @contextmanager
    def writing(self, user_id: str) -> Iterator[Connection]:
        with self._writer, self._starting("BEGIN IMMEDIATE") as connection:
            yield connection

    def claim(self, user_id: str) -> AbstractContextManager[bool]:
        return nullcontext(True)

    def prepare(self) -> None:
        # SQLite does not wait for its lock when the journal mode changes, so processes that start together retry.
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                with self._starting("PRAGMA journal_mode = WAL"):
                    return
            except OperationalError as error:
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    def note_erasure(self, connection: Connection, *, rewrite_file: bool) -> None:
        chore = _REWRITE_FILE if rewrite_file else _EMPTY_LOG
        connection.execute(delete(settings).filter_by(key=chore))
        connection.execute(insert(settings).values(key=chore, value=uuid.uuid4().hex))

    def scrub(self) -> None:
        with self.reading() as connection:
            chores = connection.execute(select(settings).where(settings.c.key.in_([_REWRITE_FILE, _EMPTY_LOG]))).all()
        if not chores:
            return
        try:
            if any(chore.key == _REWRITE_FILE for chore in chores):
                # Outside the slots, rebalancing leaves copies of rows that only a rewrite removes.
                with self._writer, self._plain() as plain:
                    plain.execute("VACUUM")
            self._empty_the_log()
        except sqlite3.Error as error:
            raise StoreError(
                f"Forgotten, but its bytes stay in {self.name} until the store is next opened: {error}."
            ) from error
        with self.writing("") as connection:
            for key, value in chores:
                connection.execute(delete(settings).filter_by(key=key, value=value))

    def damage(self, connection: Connection) -> Iterator[str]:
        found = connection.exec_driver_sql("PRAGMA integrity_check").scalars()
        return (f"The file is damaged: {line}" for line in found if line != "ok")

    def back_up(self, target: Path) -> None:
        """A consistent copy, which appears under its name only when it is whole. Writers carry on meanwhile."""
        if target.exists():
            raise InputError(f"{target} already exists. A backup never overwrites.")
        partial = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}")
        _create(partial)
        try:
            with self._plain() as connection:
                connection.execute("VACUUM INTO ?", [str(partial)])
            with closing(sqlite3.connect(partial)) as copy:
                copy.execute("PRAGMA journal_mode = WAL")
            partial.replace(target)
        except (sqlite3.Error, OSError) as error:
            raise StoreError(f"Cannot write the backup {target}: {error}.") from error
        finally:
            partial.unlink(missing_ok=True)

    def _empty_the_log(self) -> None:
        """That must wait for every older read to end. Writers are held up only for a moment at each try."""
        deadline = time.monotonic() + _BUSY_SECONDS
        with self._plain() as connection:
            connection.execute(f"PRAGMA busy_timeout = {_CHECKPOINT_WAIT_MS}")
            while True:
                with self._writer:
                    busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                if not busy:
                    return
                if time.monotonic() > deadline:
                    raise sqlite3.OperationalError("another process is holding the log open")
                time.sleep(_CHECKPOINT_PAUSE)

    @contextmanager
    def _plain(self) -> Iterator[sqlite3.Connection]:
        with no_fork, closing(sqlite3.connect(self.name, _BUSY_SECONDS, isolation_level=None)) as connection:
            yield connection

    @contextmanager
    def _starting(self, statement: str) -> Iterator[Connection]:
        with no_fork, self._engine.begin() as connection:
            connection.exec_driver_sql(statement)
            yield connection
