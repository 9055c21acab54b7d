"""What differs between the databases. Everything else is the same SQL."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Protocol

from sqlalchemy import Connection


class Backend(Protocol):
    @property
    def name(self) -> str:
        """The store's location, with no password."""

    def close(self) -> None: ...

    def connection(self) -> AbstractContextManager[Connection]:
        """A connection on which each statement stands alone."""

    def reading(self) -> AbstractContextManager[Connection]:
        """A transaction that sees one consistent state."""

    def writing(self, user_id: str) -> AbstractContextManager[Connection]:
        """A transaction that excludes the user's other writers. The empty id stands for the store itself."""

    def claim(self, user_id: str) -> AbstractContextManager[bool]:
        """Whether this worker alone has the user's pending work. It saves model calls; safety does not rest on it."""

    def prepare(self) -> None:
        """Set up a new or older store, before its migrations."""

    def note_erasure(self, connection: Connection, *, rewrite_file: bool) -> None:
        """Record, in the erasing transaction, that `scrub` has work to do, and whether that is the whole file."""

    def scrub(self) -> None:
        """Remove the bytes of erased rows, as far as the database allows."""

    def damage(self, connection: Connection) -> Iterator[str]:
        """What the database's own check finds."""
