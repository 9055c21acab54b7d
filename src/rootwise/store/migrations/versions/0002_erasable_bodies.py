"""Packs each message and node into one body that can be erased in place, and adds what resends are known by."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import sqlalchemy as sa
from alembic import op

from rootwise.records import IndexedMessage, Message, id_key, session_key
from rootwise.store import message_format, node_format
from rootwise.store.schema import from_microseconds
from rootwise.store.slots import place
from rootwise.text.passages import searchable

revision = "0002"
down_revision = "0001"

_MOVED_AT_ONCE = 500
_ERASE_SLOT = """
    CREATE TRIGGER erase_{owner} AFTER DELETE ON {owner} BEGIN
        UPDATE slots SET data = zeroblob(length(data)) WHERE id = old.slot;
        INSERT INTO free_slots SELECT length(data), id FROM slots WHERE id = old.slot;
    END"""
_Columns = dict[str, Any]


def upgrade() -> None:
    text, big = sa.Text, sa.BigInteger
    op.add_column("users", sa.Column("bundle", sa.Integer, nullable=False, server_default="1"))
    op.add_column("arrivals", sa.Column("speaker", text, nullable=False, server_default=""))
    op.add_column("arrivals", sa.Column("follows", big))
    op.add_column("api_keys", sa.Column("scope", text))
    op.create_table("slots", sa.Column("id", sa.Integer, primary_key=True), _required("data", sa.LargeBinary))
    op.create_table("free_slots", *(sa.Column(name, sa.Integer, primary_key=True) for name in ("capacity", "id")))
    _rebuild("messages", "id_key", _message, id_key=text, seq=big, session_key=text, at=big)
    _rebuild("nodes", "id", _node, id=text, version=big, level=text, status=text)
    _rebuild("pending", "seq", None, seq=big, at=big, failures=sa.Integer)
    op.create_index("messages_in_order", "messages", ["user_id", "seq"], unique=True)
    op.create_index("messages_by_time", "messages", ["user_id", "at", "seq"])
    op.create_index("messages_by_session", "messages", ["user_id", "session_key", "seq"])
    op.create_index("nodes_by_version", "nodes", ["user_id", "version"])
    if op.get_bind().dialect.name == "sqlite":
        for owner in ("messages", "nodes"):
            op.execute(_ERASE_SLOT.format(owner=owner))
    else:
        _keep_out_of_statistics()


def _keep_out_of_statistics() -> None:
    """PostgreSQL's planner keeps sample values, which would outlive a forget. Setting a type again clears them."""
    for table in ("messages", "nodes"):
        op.execute(f"ALTER TABLE {table} ALTER body SET STATISTICS 0")
    op.execute("ALTER TABLE api_keys ALTER name SET STATISTICS 0, ALTER name TYPE text, ALTER scope SET STATISTICS 0")
    for table in ("users", "messages", "pending", "arrivals", "nodes", "vetoes", "api_keys"):
        kind = 'text COLLATE "C"' if table == "users" else "text"
        op.execute(f"ALTER TABLE {table} ALTER user_id SET STATISTICS 0, ALTER user_id TYPE {kind}")


def _required(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _rebuild(
    name: str, key: str, convert: Callable[[Mapping[Any, Any]], tuple[_Columns, bytes]] | None, **kept: Any
) -> None:
    """Replace a table by one with these columns. `convert` gives a row's new columns and its body."""
    columns = [_required(column, kind) for column, kind in ({"user_id": sa.Text} | kept).items()]
    if convert:
        columns += [sa.Column("body", sa.LargeBinary), sa.Column("slot", sa.Integer), _required("length", sa.Integer)]
    new = op.create_table(f"new_{name}", *columns, sa.PrimaryKeyConstraint("user_id", key, name=f"{name}_key"))
    connection = op.get_bind()
    old = connection.execute(sa.text(f"SELECT * FROM {name}").execution_options(yield_per=_MOVED_AT_ONCE))
    for part in old.mappings().partitions(_MOVED_AT_ONCE):
        rows = [{column: row.get(column) for column in ("user_id", *kept)} for row in part]
        if convert:
            changes, bodies = zip(*map(convert, part), strict=True)
            for row, changed, placed in zip(rows, changes, place(connection, bodies), strict=True):
                row |= changed | placed
        connection.execute(new.insert(), rows)
    op.drop_table(name)
    op.rename_table(new.name, name)


def _message(row: Mapping[Any, Any]) -> tuple[_Columns, bytes]:
    said = {name: row[name] for name in ("id", "role", "content", "origin", "session_id", "name")}
    message = Message(**said, at=from_microseconds(row["at"]), metadata=json.loads(row["metadata"]))
    passages = tuple(searchable(message, (start, end)) for start, end in json.loads(row["spans"]))
    body = message_format.pack(IndexedMessage(message, row["seq"], passages, bytes(row["vectors"])))
    return {"id_key": id_key(message.id), "session_key": session_key(message.session_id)}, body


def _node(row: Mapping[Any, Any]) -> tuple[_Columns, bytes]:
    fields = json.loads(row["body"]) | {"vector": bytes(row["vector"]), "cues": bytes(row["cues"])}
    return {}, node_format.pack(node_format.from_fields(1, fields))
