"""Stock PostgreSQL, shared by any number of servers and workers. Writers lock one user, never a table."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from sqlalchemy import URL, Connection, create_engine, make_url, text
from sqlalchemy.exc import ArgumentError

from rootwise.errors import InputError, StoreError
from rootwise.records import fingerprint

_CONNECTIONS, _WAIT_SECONDS = 10, 120
_DRIVER = "postgresql+psycopg"
_DEFAULTS = {"connect_timeout": "10", "keepalives_idle": "30", "client_encoding": "utf8"}
_LOCK = text("SELECT pg_advisory_xact_lock(:key)")
_CLAIM, _RELEASE = text("SELECT pg_try_advisory_lock(:key)"), text("SELECT pg_advisory_unlock(:key)")


def _key(purpose: str, user_id: str) -> dict[str, int]:
    return {"key": int(fingerprint("rootwise", purpose, user_id)[:15], 16)}


def _address(location: str) -> tuple[URL, dict[str, Any], str]:
    """SQLAlchemy's URL, the settings to connect with, and a name with no password."""
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    try:
        # Only libpq reads keywords, and several hosts.
        if "://" not in location or "," in location.partition("?")[0].rpartition("@")[2]:
            settings = conninfo_to_dict(location.replace("+psycopg://", "://", 1))
            name = " ".join(f"{key}={settings[key]}" for key in ("host", "port", "dbname") if key in settings)
            return URL.create(_DRIVER), _DEFAULTS | settings, name or "PostgreSQL"
        given = make_url(location)
    except (ArgumentError, ValueError, ProgrammingError):
        raise InputError("db is not a valid URL. Use postgresql://USER:PASSWORD@HOST:PORT/DATABASE.") from None
    name = given.set(query={}).render_as_string(hide_password=True)
    return given.set(drivername=_DRIVER, query={**_DEFAULTS, **given.query}), {}, name


class PostgreSQL:
    def __init__(self, location: str) -> None:
        try:
            url, settings, self.name = _address(location)
            shared = {"pool_pre_ping": True, "hide_parameters": True, "connect_args": settings}
            self._engine = create_engine(
                url, pool_size=_CONNECTIONS, max_overflow=0, pool_timeout=_WAIT_SECONDS, **shared
            )
        except ImportError as error:
            raise StoreError(f"This needs rootwise's `postgres` extra: pip install '.[postgres]'. ({error})") from error
        self._snapshots = self._engine.execution_options(isolation_level="REPEATABLE READ")
        self._statements = self._engine.execution_options(isolation_level="AUTOCOMMIT")
        self._writes = self._engine.execution_options(isolation_level="READ COMMITTED")
        # A claim keeps its connection through slow model calls, so claims have a pool of their own.
        self._claims = create_engine(url, isolation_level="AUTOCOMMIT", max_overflow=-1, **shared)

    def close(self) -> None:
        self._engine.dispose()
        self._claims.dispose()

    def connection(self) -> AbstractContextManager[Connection]:
        return self._statements.connect()

    def reading(self) -> AbstractContextManager[Connection]:
        return self._snapshots.begin()

    @contextmanager
    def writing(self, user_id: str) -> Iterator[Connection]:
        with self._writes.begin() as connection:
            connection.execute(_LOCK, _key("write", user_id))
            yield connection

    @contextmanager
    def claim(self, user_id: str) -> Iterator[bool]:
        """The lock belongs to a connection, so a worker that dies lets go at once."""
        with self._claims.connect() as connection:
            claimed = bool(connection.scalar(_CLAIM, _key("derive", user_id)))
            try:
                yield claimed
            finally:
                if claimed:
                    connection.execute(_RELEASE, _key("derive", user_id))

    def prepare(self) -> None:
        with self.reading() as connection:
            if (encoding := connection.scalar(text("SHOW server_encoding"))) not in ("UTF8", "SQL_ASCII"):
                raise StoreError(f"{self.name} has the encoding {encoding}. Create the database with UTF8.")

    def note_erasure(self, connection: Connection, *, rewrite_file: bool) -> None:
        """Dead rows are PostgreSQL's own record."""

    def scrub(self) -> None:
        """Dead rows and the write-ahead log are out of a client's reach. docs/deploy.md says how they go."""

    def damage(self, connection: Connection) -> Iterator[str]:
        return iter(())
