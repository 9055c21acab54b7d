"""API keys for the server. Only a hash of each is stored."""

import hashlib
import hmac
import re
import secrets
import time
from collections.abc import Callable
from datetime import UTC, datetime

from rootwise.contract.values import identifier, optional_identifier
from rootwise.errors import NotFoundError
from rootwise.records import ADMISSION_SECONDS, ApiKey
from rootwise.store.database import Database

_SHAPE = re.compile(r"rw_([0-9a-f]{12})_[A-Za-z0-9_-]{43}")


def _digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow password hash would add only latency.
    return hashlib.sha256(secret.encode()).hexdigest()


class Keys:
    """The API keys of a store, as `Memory.keys`."""

    def __init__(self, database: Callable[[], Database]) -> None:
        self._database = database

    def create(self, *, user_id: str | None, name: str = "key", scope: str | None = None) -> tuple[ApiKey, str]:
        """Make a key, and return it with its secret, which cannot be shown again.

        Args:
            user_id: The one user that it reaches, or None for all.
            name: What it is for.
            scope: The one scope in which it may add and recall. It can then make no call that lacks a scope.
        """
        reach = optional_identifier(user_id, "user_id")
        name, scope = identifier(name, "name"), optional_identifier(scope, "scope")
        key = ApiKey(secrets.token_hex(6), reach, name, datetime.now(UTC), scope=scope)
        secret = f"rw_{key.id}_{secrets.token_urlsafe(32)}"
        with self._database().keys(writing=True) as rows:
            first = not rows.all(1)
            rows.insert(key, _digest(secret))
        if first:
            # Until now, servers let in requests with no key.
            time.sleep(ADMISSION_SECONDS)
        return key, secret

    def list(self, *, limit: int | None = None) -> list[ApiKey]:
        """The keys, revoked ones included, oldest first.

        Args:
            limit: The most to return.
        """
        with self._database().keys() as rows:
            return rows.all(limit)

    def revoke(self, id: str) -> None:
        """Revoke a key. Once this returns, no server accepts it.

        Args:
            id: The key's id, which is not its secret.
        """
        with self._database().keys(writing=True) as rows:
            if rows.find(identifier(id, "id")) is None:
                raise NotFoundError(f"There is no key {id!r}.")
            rows.revoke(id, datetime.now(UTC))
        time.sleep(ADMISSION_SECONDS)

    def verify(self, secret: str) -> ApiKey | None:
        """The live key that a secret belongs to, if any.

        Args:
            secret: What `create` returned.
        """
        if not (match := _SHAPE.fullmatch(secret)):
            return None
        with self._database().keys() as rows:
            if (found := rows.find(match[1])) is None:
                return None
        key, digest = found
        return key if hmac.compare_digest(digest, _digest(secret)) and not key.revoked_at else None
