"""Opens a store, and hands out transactions that are scoped to one user."""

import logging
import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Self, TypeVar

from sqlalchemy import Connection, inspect, text
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from rootwise.errors import InputError, StoreError
from rootwise.forks import no_fork
from rootwise.places import default_store
from rootwise.store import schema
from rootwise.store.backend import Backend
from rootwise.store.key_queries import KeyRows
from rootwise.store.postgres import PostgreSQL
from rootwise.store.queries import UserRows, UserState
from rootwise.store.sqlite import SQLite
from rootwise.store.store_queries import StoreRows

Location = str | os.PathLike[str] | None
_Held = TypeVar("_Held")

_MIGRATIONS = Path(__file__).parent / "migrations"
# A URL, or libpq's other form: "host=db.internal dbname=rootwise".
_POSTGRESQL = re.compile(
    r"postgres(?:ql(?:\+psycopg)?)?://|\s*(?:host|hostaddr|port|dbname|user|password|passfile|service|sslmode)\s*="
)
# Alembic keeps the running migration in module globals.
_migrating = threading.Lock()


def _backend(location: Location, create: bool) -> Backend:
    if location is None:
        location = default_store()
    if not isinstance(location, str | os.PathLike) or not str(location).strip() or "\0" in str(location):
        raise InputError(f"db must be the path of a file or a postgresql:// URL, not {location!r:.60}.")
    if isinstance(location, str) and _POSTGRESQL.match(location):
        return PostgreSQL(str(location))
    if "://" in str(location) or str(location) == ":memory:":
        raise InputError("db must be the path of a SQLite file, even a temporary one, or a postgresql:// URL.")
    return SQLite(Path(location).expanduser().absolute(), create=create)


class Database:
    """A store, migrated to this release's schema. With `create=False` it must exist."""

    def __init__(self, location: Location, *, create: bool = True) -> None:
        self._backend = _backend(location, create)
        self.name, self._closed = self._backend.name, False
        try:
            self._open(create)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed = True
        self._backend.close()

    def read(self, user_id: str) -> AbstractContextManager[UserRows]:
        """One consistent view of a user's rows."""
        return self._transaction(None, lambda connection: UserRows(connection, user_id))

    def state(self, user_id: str) -> UserState | None:
        """Every recall asks for this, and one statement needs no transaction around it."""
        with self._explained(), self._backend.connection() as connection:
            return UserRows(connection, user_id).state()

    def write(self, user_id: str) -> AbstractContextManager[UserRows]:
        return self._transaction(user_id, lambda connection: UserRows(connection, user_id))

    @contextmanager
    def erase(self, user_id: str, *, rewrite_file: bool = False) -> Iterator[UserRows]:
        """A write whose deleted bytes are then scrubbed, at the next open if the process dies first."""
        with self._transaction(user_id, lambda connection: connection) as connection:
            yield UserRows(connection, user_id)
            self._backend.note_erasure(connection, rewrite_file=rewrite_file)
        with self._explained():
            self._backend.scrub()

    def keys(self, *, writing: bool = False) -> AbstractContextManager[KeyRows]:
        return self._transaction("" if writing else None, KeyRows)

    def whole(self, *, writing: bool = False) -> AbstractContextManager[StoreRows]:
        """The rows of all users together."""
        return self._transaction("" if writing else None, StoreRows)

    @contextmanager
    def claim(self, user_id: str) -> Iterator[bool]:
        """Whether this worker alone has the user's pending work."""
        with self._explained(), self._backend.claim(user_id) as claimed:
            yield claimed

    def damage(self) -> list[str]:
        with self._transaction(None, self._backend.damage) as found:
            return list(found)

    def back_up(self, target: Path) -> None:
        if not isinstance(self._backend, SQLite):
            raise InputError("backup copies a SQLite store. For PostgreSQL use pg_dump, or `rootwise copy` to a file.")
        self._backend.back_up(target)

    def _open(self, create: bool) -> None:
        with self._transaction(None, self._revision) as revision:
            if revision is None and not create:
                raise StoreError(f"There is no store at {self.name}.")
        with self._explained():
            if revision != schema.REVISION:
                self._backend.prepare()
                self._migrate(has_old_rows=revision is not None)
            try:
                self._backend.scrub()
            except StoreError as error:
                # A store that is too big to rewrite on a full disk must still open.
                logging.getLogger("rootwise").warning("%s", error)

    def _revision(self, connection: Connection) -> str | None:
        tables = inspect(connection).get_table_names()
        if not tables:
            return None
        if schema.VERSION_TABLE not in tables:
            raise StoreError(f"{self.name} is a database, but not a rootwise store. It was left untouched.")
        revision = str(connection.scalar(text(f"SELECT version_num FROM {schema.VERSION_TABLE}")))
        if not any(script.name.startswith(f"{revision}_") for script in (_MIGRATIONS / "versions").iterdir()):
            raise StoreError(
                f"{self.name} was written by a newer rootwise (format {revision}). Upgrade to open it.",
                code="newer_format",
            )
        return revision

    def _migrate(self, *, has_old_rows: bool) -> None:
        from alembic import command
        from alembic.config import Config

        # Alembic reads the revision again under the store's lock, so processes that start together migrate once.
        with no_fork, _migrating, self._backend.writing("") as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")
            if has_old_rows:
                self._backend.note_erasure(connection, rewrite_file=True)

    @contextmanager
    def _transaction(self, writer: str | None, wrap: Callable[[Connection], _Held]) -> Iterator[_Held]:
        backend = self._backend
        with self._explained(), backend.reading() if writer is None else backend.writing(writer) as connection:
            yield wrap(connection)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        if self._closed:
            raise StoreError("This Memory is closed.")
        try:
            yield
        except SQLAlchemyError as error:
            # Later lines of a database's error may quote a row.
            cause = str(error.orig if isinstance(error, DBAPIError) else error).partition("\n")[0]
            hint = " The disk may be full." if "disk I/O" in cause else ""
            raise StoreError(f"Cannot use {self.name} as a rootwise store: {cause}.{hint}") from error
