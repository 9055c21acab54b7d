"""Queries across all users, for upkeep and for finding pending work."""

from collections.abc import Iterator

from sqlalchemy import Connection, func, insert, select

from rootwise.store.schema import USER_TABLES, api_keys, pending, users
from rootwise.store.slots import body_of, place

_COPIED_AT_ONCE = 500


class StoreRows:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def encoder(self) -> str | None:
        """The encoder that the first user's vectors come from."""
        name: str | None = self._connection.scalar(select(users.c.encoder).order_by("user_id").limit(1))
        return name

    def user_ids(self, limit: int | None = None, offset: int = 0) -> list[str]:
        return list(self._connection.scalars(select(users.c.user_id).order_by("user_id").limit(limit).offset(offset)))

    def waiting(self, reasoner: str | None = None) -> list[str]:
        """The users with pending work, or those of them whose last write used this kind of reasoner."""
        marked = select(pending.c.user_id).where(pending.c.failures == 0)
        query = select(users.c.user_id).where(users.c.user_id.in_(marked))
        return list(self._connection.scalars(query.filter_by(reasoner=reasoner) if reasoner else query))

    def pending_count(self) -> int:
        return self._connection.scalar(select(func.count()).select_from(pending)) or 0

    def strays(self) -> Iterator[tuple[str, str]]:
        """Each table and user id that has rows but no row in `users`."""
        for table in USER_TABLES:
            if table is not users:
                owned = select(users.c.user_id).where(users.c.user_id == table.c.user_id).exists()
                for user_id in self._connection.scalars(select(table.c.user_id).where(~owned).distinct()):
                    yield table.name, user_id

    def is_empty(self) -> bool:
        return not any(self._connection.execute(select(table).limit(1)).first() for table in (users, api_keys))

    def copy_from(self, source: "StoreRows") -> Iterator[int]:
        """Insert all of another store's rows, yielding the size of each part as it goes."""
        for table in (*USER_TABLES, api_keys):
            columns = [body_of(table).label("body") if column.name == "body" else column for column in table.c]
            found = source._connection.execute(select(*columns).execution_options(yield_per=_COPIED_AT_ONCE))
            for part in found.mappings().partitions():
                rows = [dict(row) for row in part]
                if "body" in table.c:
                    placed = place(self._connection, [row["body"] for row in rows])
                    rows = [row | columns for row, columns in zip(rows, placed, strict=True)]
                self._connection.execute(insert(table), rows)
                yield len(rows)
