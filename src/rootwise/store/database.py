"""Opens a store, and hands out transactions that are scoped to one user."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import platformdirs
from sqlalchemy import URL, Connection, create_engine, delete, event, insert, inspect, select, text
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from rootwise.errors import InputError, StoreError
from rootwise.store import schema
from rootwise.store.key_queries import KeyRows
from rootwise.store.queries import UserRows

Location = str | os.PathLike[str] | None

_BUSY_SECONDS = 120
_MIGRATIONS = Path(__file__).parent / "migrations"
_UNSCRUBBED = "unscrubbed"
# Alembic keeps the running migration in module globals.
_migrating = threading.Lock()


def _path(location: Location) -> Path:
    if location is None:
        return platformdirs.user_data_path("rootwise") / "memory.db"
    if not isinstance(location, str | os.PathLike) or not str(location).strip() or "\0" in str(location):
        raise InputError(f"db must be the path of a file, not {location!r}.")
    if "://" in str(location) or str(location) == ":memory:":
        raise InputError("db must be the path of a SQLite file. Database URLs and :memory: are not supported.")
    return Path(location).expanduser().absolute()


def _prepare(connection: sqlite3.Connection, _record: Any) -> None:
    connection.isolation_level = None
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute("PRAGMA synchronous = FULL")


class Database:
    """One SQLite file, migrated to this release's schema."""

    def __init__(self, location: Location) -> None:
        self.path = _path(location)
        self._closed = False
        # Threads queue here rather than in SQLite's busy handler, which sleeps and is unfair.
        self._writing = threading.RLock()
        self._engine = create_engine(
            URL.create("sqlite", database=str(self.path)),
            connect_args={"timeout": _BUSY_SECONDS},
            max_overflow=-1,
            hide_parameters=True,
        )
        event.listen(self._engine, "connect", _prepare)
        try:
            self._open()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._closed = True
        self._engine.dispose()

    @contextmanager
    def read(self, user_id: str) -> Iterator[UserRows]:
        """One consistent view of a user's rows."""
        with self._transaction("BEGIN") as connection:
            yield UserRows(connection, user_id)

    @contextmanager
    def write(self, user_id: str) -> Iterator[UserRows]:
        with self._write() as connection:
            yield UserRows(connection, user_id)

    @contextmanager
    def erase(self, user_id: str) -> Iterator[UserRows]:
        """A write whose deleted bytes then leave the file and its log, at the next open if the process dies first."""
        with self._write() as connection:
            yield UserRows(connection, user_id)
            _put(connection, _UNSCRUBBED, "yes")
        self._scrub()

    @contextmanager
    def keys(self, *, writing: bool = False) -> Iterator[KeyRows]:
        with self._write() if writing else self._transaction("BEGIN") as connection:
            yield KeyRows(connection)

    def encoder(self) -> str | None:
        """The encoder that the first user's vectors come from."""
        with self._transaction("BEGIN") as connection:
            name: str | None = connection.scalar(select(schema.users.c.encoder).order_by("user_id").limit(1))
            return name

    def user_ids(self, limit: int | None = None, offset: int = 0) -> list[str]:
        with self._transaction("BEGIN") as connection:
            return list(
                connection.scalars(select(schema.users.c.user_id).order_by("user_id").limit(limit).offset(offset))
            )

    def users_waiting_for(self, reasoner: str) -> list[str]:
        """The users with pending work, whose last write used this kind of reasoner."""
        waiting = select(schema.pending.c.user_id).where(schema.pending.c.failures == 0)
        query = select(schema.users.c.user_id).filter_by(reasoner=reasoner).where(schema.users.c.user_id.in_(waiting))
        with self._transaction("BEGIN") as connection:
            return list(connection.scalars(query))

    def _open(self) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(0o600)
        except OSError as error:
            raise StoreError(f"Cannot create {self.path}: {error.strerror}.") from error
        with self._transaction("BEGIN") as connection:
            current = self._revision(connection) == schema.REVISION
        if not current:
            self._use_log()
            self._migrate()
        with self._transaction("BEGIN") as connection:
            unscrubbed = connection.scalar(select(schema.settings.c.value).filter_by(key=_UNSCRUBBED))
        if unscrubbed:
            self._scrub()

    def _revision(self, connection: Connection) -> str | None:
        tables = inspect(connection).get_table_names()
        if not tables:
            return None
        if schema.VERSION_TABLE not in tables:
            raise StoreError(f"{self.path} is a database, but not a rootwise store. It was left untouched.")
        revision = str(connection.scalar(text(f"SELECT version_num FROM {schema.VERSION_TABLE}")))
        if not any(script.name.startswith(f"{revision}_") for script in (_MIGRATIONS / "versions").iterdir()):
            raise StoreError(f"{self.path} was written by a newer rootwise (format {revision}). Upgrade to open it.")
        return revision

    def _use_log(self) -> None:
        # SQLite does not wait for its lock when the journal mode changes, so processes that start together retry.
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                with self._transaction("PRAGMA journal_mode = WAL"):
                    return
            except StoreError as error:
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    def _migrate(self) -> None:
        from alembic import command
        from alembic.config import Config

        with _migrating, self._write() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")

    def _scrub(self) -> None:
        # secure_delete misses the copies that b-tree rebalancing leaves in a page's free space. VACUUM does not.
        with self._writing:
            try:
                with closing(sqlite3.connect(self.path, _BUSY_SECONDS, isolation_level=None)) as connection:
                    connection.execute("VACUUM")
                    deadline = time.monotonic() + _BUSY_SECONDS
                    while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                        if time.monotonic() > deadline:
                            raise sqlite3.OperationalError("another process is holding the log open")
                        time.sleep(0.02)
            except sqlite3.Error as error:
                raise StoreError(
                    f"Forgotten, but its bytes stay in {self.path} until the store is next opened: {error}."
                ) from error
            with self._write() as connection:
                _put(connection, _UNSCRUBBED, None)

    @contextmanager
    def _write(self) -> Iterator[Connection]:
        with self._writing, self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        if self._closed:
            raise StoreError("This Memory is closed.")
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except SQLAlchemyError as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            raise StoreError(f"Cannot use {self.path} as a rootwise store: {cause}.") from error


def _put(connection: Connection, key: str, value: str | None) -> None:
    connection.execute(delete(schema.settings).filter_by(key=key))
    if value is not None:
        connection.execute(insert(schema.settings).values(key=key, value=value))
