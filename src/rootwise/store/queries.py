"""Every query, each bound to one user."""

import json
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection, Delete, Select, Table, bindparam, delete, func, insert, select, update
from sqlalchemy.engine import CursorResult, Row
from sqlalchemy.sql import Executable

from rootwise.records import Arrival, Indexed, Message, TreeNode
from rootwise.store.schema import arrivals, messages, nodes, pending, users, vetoes

_Columns = tuple[Any, ...]
_CHUNK = 500
_NODE = TypeAdapter(TreeNode)
_USER: Any = bindparam("user")
_KEYS: Any = bindparam("keys", expanding=True)


@dataclass(frozen=True)
class Head:
    """Where a user's data stands. A new `epoch` means that rows were removed or rewritten, so caches start again."""

    encoder: str
    epoch: str
    reasoner: str = "local"
    last_seq: int = 0
    tree_version: int = 0
    pruned_at: datetime | None = None
    dropped: int = 0
    # The version of the model bundle with which the tree was begun.
    bundle: int = 1


def new_epoch() -> str:
    return uuid.uuid4().hex


def _select(table: Table, *columns: Any) -> Select[Any]:
    return select(*columns or [table]).select_from(table).where(table.c.user_id == _USER)


def _delete(table: Table) -> Delete:
    return delete(table).where(table.c.user_id == _USER)


# Statements on the path of every add or recall are built once.
_HEAD = _select(users, *list(users.c)[1:])
_SET_HEAD = update(users).where(users.c.user_id == _USER)
_INSERT = {table: insert(table) for table in (users, messages, pending, arrivals, nodes, vetoes)}
_MESSAGES_AFTER = _select(messages).where(messages.c.seq > bindparam("seq")).order_by(messages.c.seq)
_MESSAGES_BY_ID = _select(messages).where(messages.c.id.in_(_KEYS))
_ARRIVALS_BY = {name: _select(arrivals).where(arrivals.c[name].in_(_KEYS)) for name in ("id_key", "digest")}
_NODES_AFTER = _select(nodes, nodes.c.body, nodes.c.vector, nodes.c.cues).where(nodes.c.version > bindparam("version"))
_DELETE_NODES = _delete(nodes).where(nodes.c.id.in_(_KEYS))
_NEXT_PENDING = (
    _select(pending, pending.c.message_id)
    .where(pending.c.failures == 0, pending.c.seq <= bindparam("seq"))
    .order_by(pending.c.at, pending.c.seq)
    .limit(bindparam("count"))
)
_PENDING_COUNTS = _select(pending, func.count(), func.coalesce(func.sum(pending.c.failures), 0))
_LATEST = _select(messages, func.max(messages.c.at))
_DELETE_PENDING = _delete(pending).where(pending.c.message_id.in_(_KEYS))
_EARLIER = (
    _select(messages)
    .where(messages.c.session_id.is_not_distinct_from(bindparam("session")), messages.c.seq < bindparam("seq"))
    .order_by(messages.c.seq.desc())
    .limit(bindparam("count"))
)


def _indexed(row: Row[*_Columns]) -> Indexed:
    _, id_, seq, session_id, role, origin, name, at, content, encoded, spans, vectors, utc_offset = row
    metadata = {} if encoded == "{}" else json.loads(encoded)
    message = Message(id_, role, content, at, origin, session_id, name, metadata, utc_offset)
    return Indexed(message, seq, tuple(map(tuple, json.loads(spans))), vectors)


def _arrival(row: Row[*_Columns]) -> Arrival:
    return Arrival(*row[1:])


class UserRows:
    """One user's rows, inside one transaction."""

    def __init__(self, connection: Connection, user_id: str) -> None:
        self._connection = connection
        self.user_id = user_id

    def head(self) -> Head | None:
        row = self._run(_HEAD).first()
        return Head(*row) if row else None

    def save_head(self, head: Head) -> None:
        if not self._run(_SET_HEAD, **vars(head)).rowcount:
            self._insert(users, [vars(head)])

    def delete_user(self) -> None:
        for table in _INSERT:
            self._run(_delete(table))

    def messages_after(self, seq: int = 0) -> Iterator[Indexed]:
        return map(_indexed, self._run(_MESSAGES_AFTER, seq=seq))

    def messages_by_id(self, ids: Iterable[str]) -> dict[str, Indexed]:
        return {row.id: _indexed(row) for row in self._matching(_MESSAGES_BY_ID, ids)}

    def session(self, session_id: str | None) -> list[Indexed]:
        query = _select(messages).where(messages.c.session_id == session_id).order_by(messages.c.seq)
        return [_indexed(row) for row in self._run(query)]

    def earlier(self, stored: Indexed, count: int) -> list[Message]:
        rows = self._run(_EARLIER, session=stored.message.session_id, seq=stored.seq, count=count)
        return [_indexed(row).message for row in reversed(rows.all())]

    def page(self, session_id: str | None, limit: int | None, offset: int) -> list[Message]:
        query = _select(messages).order_by(messages.c.at, messages.c.seq).limit(limit).offset(offset)
        if session_id is not None:
            query = query.where(messages.c.session_id == session_id)
        return [_indexed(row).message for row in self._run(query)]

    def message_count(self) -> int:
        return int(self._run(_select(messages, func.count())).scalar_one())

    def insert_messages(self, batch: Iterable[Indexed]) -> None:
        self._insert(
            messages,
            [
                {name: getattr(stored.message, name) for name in Message.__slots__}
                | {"metadata": json.dumps(stored.message.metadata), "spans": json.dumps(stored.spans)}
                | {"seq": stored.seq, "vectors": stored.vectors}
                for stored in batch
            ],
        )

    def delete_messages(self, ids: Collection[str]) -> None:
        self._for_keys(_delete(messages).where(messages.c.id.in_(_KEYS)), ids)
        self.clear_pending(ids)

    def latest_event(self) -> datetime | None:
        latest: datetime | None = self._run(_LATEST).scalar_one()
        return latest

    def next_pending(self, count: int, up_to_seq: int) -> list[Indexed]:
        """The earliest messages that are not yet understood, less those that have failed."""
        ids = list(self._run(_NEXT_PENDING, count=count, seq=up_to_seq).scalars())
        found = self.messages_by_id(ids)
        return [found[id_] for id_ in ids]

    def pending_ids(self) -> set[str]:
        return set(self._run(_select(pending, pending.c.message_id)).scalars())

    def pending_counts(self) -> tuple[int, int]:
        """How many messages are pending, and how many of those have failed."""
        count, failed = self._run(_PENDING_COUNTS).one()
        return count, int(failed)

    def mark_pending(self, batch: Sequence[Indexed], *, failed: bool = False) -> None:
        rows = [{"message_id": m.message.id, "at": m.message.at, "seq": m.seq, "failures": int(failed)} for m in batch]
        self.clear_pending([stored.message.id for stored in batch])
        self._insert(pending, rows)

    def retry_failed(self) -> None:
        self._run(update(pending).where(pending.c.user_id == _USER).values(failures=0))

    def clear_pending(self, ids: Collection[str]) -> None:
        self._for_keys(_DELETE_PENDING, ids)

    def arrivals(self) -> list[Arrival]:
        return [_arrival(row) for row in self._run(_select(arrivals).order_by(arrivals.c.seq))]

    def arrivals_with(self, column: str, keys: Iterable[str]) -> list[Arrival]:
        """The arrivals whose `id_key` or `digest` is among the keys, in order."""
        return sorted(map(_arrival, self._matching(_ARRIVALS_BY[column], keys)), key=lambda arrival: arrival.seq)

    def session_ends(self, session_key: str) -> tuple[int, int]:
        """The first and last `seq` of a session that has arrivals."""
        first, last = (
            self._run(_select(arrivals, end(arrivals.c.seq)).where(arrivals.c.session_key == session_key)).scalar_one()
            for end in (func.min, func.max)
        )
        return first, last

    def insert_arrivals(self, batch: Iterable[Arrival]) -> None:
        self._insert(arrivals, [asdict(arrival) for arrival in batch])

    def delete_arrivals(self, id_keys: Collection[str]) -> None:
        self._for_keys(_delete(arrivals).where(arrivals.c.id_key.in_(_KEYS)), id_keys)

    def mark_forgotten(self, id_keys: Collection[str]) -> None:
        theirs = update(arrivals).where(arrivals.c.user_id == _USER, arrivals.c.id_key.in_(_KEYS))
        self._for_keys(theirs.values(forgotten=True), id_keys)

    def nodes_after(self, version: int = -1) -> list[TreeNode]:
        """The nodes written since a tree version, oldest first."""
        found = []
        for body, vector, cues in self._run(_NODES_AFTER, version=version):
            node = _NODE.validate_json(body)
            # The record is not shared yet, and a copy of each would double the time of a cold start.
            object.__setattr__(node, "vector", vector)
            object.__setattr__(node, "cues", cues)
            found.append(node)
        return sorted(found, key=lambda node: node.position)

    def node_counts(self) -> dict[str, int]:
        query = _select(nodes, nodes.c.level, func.count()).where(nodes.c.status == "active").group_by(nodes.c.level)
        return {row[0]: row[1] for row in self._run(query)}

    def save_nodes(self, batch: Sequence[TreeNode], version: int) -> None:
        self.delete_nodes([node.id for node in batch])
        rows = [
            {"id": node.id, "version": version, "level": node.level, "status": node.status}
            | {"body": _NODE.dump_json(node, exclude={"vector", "cues"}).decode()}
            | {"vector": node.vector, "cues": node.cues}
            for node in batch
        ]
        self._insert(nodes, rows)

    def delete_nodes(self, ids: Collection[str]) -> None:
        self._for_keys(_DELETE_NODES, ids)

    def vetoes(self) -> set[str]:
        return set(self._run(_select(vetoes, vetoes.c.digest)).scalars())

    def add_vetoes(self, digests: set[str]) -> None:
        self._insert(vetoes, [{"digest": digest} for digest in digests - self.vetoes()])

    def _run(self, statement: Executable, **values: Any) -> CursorResult[*_Columns]:
        return self._connection.execute(statement, {"user": self.user_id, **values})

    def _insert(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            self._connection.execute(_INSERT[table], [{"user_id": self.user_id, **row} for row in rows])

    def _for_keys(self, statement: Executable, keys: Iterable[str]) -> list[CursorResult[*_Columns]]:
        listed = list(dict.fromkeys(keys))
        return [self._run(statement, keys=listed[at : at + _CHUNK]) for at in range(0, len(listed), _CHUNK)]

    def _matching(self, statement: Executable, keys: Iterable[str]) -> list[Row[*_Columns]]:
        return [row for result in self._for_keys(statement, keys) for row in result]
