"""API keys for the server. Only a hash of each is stored."""

import hashlib
import hmac
import re
import secrets
from datetime import UTC, datetime

from rootwise.engine.arguments import identifier, optional_identifier
from rootwise.errors import NotFoundError
from rootwise.records import ApiKey
from rootwise.store.database import Database

_SHAPE = re.compile(r"rw_([0-9a-f]{12})_[A-Za-z0-9_-]{43}")


def _digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow password hash would add only latency.
    return hashlib.sha256(secret.encode()).hexdigest()


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, *, user_id: str | None, name: str = "key") -> tuple[ApiKey, str]:
        """A key for one user, or for all with `user_id=None`, and its secret, which cannot be shown again."""
        scope = optional_identifier(user_id, "user_id")
        key = ApiKey(secrets.token_hex(6), scope, identifier(name, "name"), datetime.now(UTC))
        secret = f"rw_{key.id}_{secrets.token_urlsafe(32)}"
        with self._database.keys(writing=True) as rows:
            rows.insert(key, _digest(secret))
        return key, secret

    def list(self, *, limit: int | None = None) -> list[ApiKey]:
        """The keys, revoked ones included, oldest first."""
        with self._database.keys() as rows:
            return rows.all(limit)

    def revoke(self, id: str) -> None:
        with self._database.keys(writing=True) as rows:
            if rows.find(identifier(id, "id")) is None:
                raise NotFoundError(f"There is no key {id!r}.")
            rows.revoke(id, datetime.now(UTC))

    def verify(self, secret: str) -> ApiKey | None:
        """The live key that this secret belongs to, if any."""
        if not (match := _SHAPE.fullmatch(secret)):
            return None
        with self._database.keys() as rows:
            found = rows.find(match[1])
        return (
            found[0] if found and hmac.compare_digest(found[1], _digest(secret)) and not found[0].revoked_at else None
        )
