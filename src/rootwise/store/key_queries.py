"""Queries on the server's API keys, which belong to the store and not to a user."""

from datetime import UTC, datetime

from sqlalchemy import Connection, insert, select, update

from rootwise.records import ApiKey
from rootwise.store.schema import api_keys

_PUBLIC = [api_keys.c[name] for name in ApiKey.__slots__]


class KeyRows:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def insert(self, key: ApiKey, digest: str) -> None:
        values = {name: getattr(key, name) for name in ApiKey.__slots__}
        self._connection.execute(insert(api_keys).values(digest=digest, **values))

    def all(self, limit: int | None = None) -> list[ApiKey]:
        return [ApiKey(*row) for row in self._connection.execute(select(*_PUBLIC).order_by("created_at").limit(limit))]

    def find(self, id_: str) -> tuple[ApiKey, str] | None:
        row = self._connection.execute(select(api_keys.c.digest, *_PUBLIC).where(api_keys.c.id == id_)).first()
        return (ApiKey(*row[1:]), row[0]) if row else None

    def disown(self, user_id: str) -> bool:
        """Revoke a user's keys, and strip them of all that names the user. Says whether there were any.

        The rows stay, since a store with no keys is open to its own machine.
        """
        stripped = {"user_id": "(forgotten)", "name": "(forgotten)", "scope": None, "revoked_at": datetime.now(UTC)}
        return bool(self._connection.execute(update(api_keys).filter_by(user_id=user_id).values(stripped)).rowcount)

    def revoke(self, id_: str, at: datetime) -> None:
        self._connection.execute(update(api_keys).filter_by(id=id_, revoked_at=None).values(revoked_at=at))
