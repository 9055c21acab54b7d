"""The tables. Every key starts with the user, but for the store-wide `settings`, `api_keys` and slots."""

from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Dialect, Index, Integer, LargeBinary, MetaData, Table, Text
from sqlalchemy.types import TypeDecorator

REVISION = "0002"
VERSION_TABLE = "rootwise_version"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


def from_microseconds(value: int) -> datetime:
    return _EPOCH + value * _TICK


class Moment(TypeDecorator[datetime]):
    """A UTC time as whole microseconds, which every database stores and sorts alike."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else (value - _EPOCH) // _TICK

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else from_microseconds(value)


metadata = MetaData()

settings = Table("settings", metadata, Column("key", Text, primary_key=True), Column("value", Text, nullable=False))

users = Table(
    "users",
    metadata,
    # In code point order on both databases, whatever the server's locale.
    Column("user_id", Text().with_variant(Text(collation="C"), "postgresql"), primary_key=True),
    Column("encoder", Text, nullable=False),
    Column("epoch", Text, nullable=False),
    Column("reasoner", Text, nullable=False),
    Column("last_seq", BigInteger, nullable=False),
    Column("tree_version", BigInteger, nullable=False),
    Column("pruned_at", Moment),
    Column("dropped", BigInteger, nullable=False),
    Column("bundle", Integer, nullable=False, server_default="1"),
)


def _body_columns() -> list[Column[Any]]:
    """A body of `length` bytes is in `body`, or else in a slot. `slots.py` says why."""
    return [Column("body", LargeBinary), Column("slot", Integer), Column("length", Integer, nullable=False)]


slots = Table("slots", metadata, Column("id", Integer, primary_key=True), Column("data", LargeBinary, nullable=False))

free_slots = Table(
    "free_slots", metadata, Column("capacity", Integer, primary_key=True), Column("id", Integer, primary_key=True)
)

messages = Table(
    "messages",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("id_key", Text, primary_key=True),
    Column("seq", BigInteger, nullable=False),
    Column("session_key", Text, nullable=False),
    Column("at", Moment, nullable=False),
    *_body_columns(),
    Index("messages_in_order", "user_id", "seq", unique=True),
    Index("messages_by_time", "user_id", "at", "seq"),
    Index("messages_by_session", "user_id", "session_key", "seq"),
)

pending = Table(
    "pending",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("failures", Integer, nullable=False),
)

arrivals = Table(
    "arrivals",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    Column("id_key", Text, nullable=False),
    Column("session_key", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("at", Moment, nullable=False),
    Column("forgotten", Boolean, nullable=False),
    Column("speaker", Text, nullable=False, server_default=""),
    Column("follows", BigInteger),
    Index("arrivals_by_id", "user_id", "id_key"),
    Index("arrivals_by_digest", "user_id", "digest"),
    Index("arrivals_by_session", "user_id", "session_key", "seq"),
)

nodes = Table(
    "nodes",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("version", BigInteger, nullable=False),
    Column("level", Text, nullable=False),
    Column("status", Text, nullable=False),
    *_body_columns(),
    Index("nodes_by_version", "user_id", "version"),
)

vetoes = Table("vetoes", metadata, Column("user_id", Text, primary_key=True), Column("digest", Text, primary_key=True))

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("user_id", Text),
    Column("name", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("revoked_at", Moment),
    Column("scope", Text),
)

USER_TABLES = (users, messages, pending, arrivals, nodes, vetoes)
