"""Every query, each bound to one user."""

import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import (
    Connection,
    Delete,
    LargeBinary,
    Select,
    Table,
    bindparam,
    delete,
    func,
    insert,
    literal,
    or_,
    select,
    update,
)
from sqlalchemy.engine import CursorResult, Row
from sqlalchemy.sql import Executable

from rootwise.nodes import AnyNode
from rootwise.records import Arrival, IndexedMessage, Message, id_key, session_key
from rootwise.store import message_format, node_format
from rootwise.store.schema import USER_TABLES, arrivals, messages, nodes, pending, users, vetoes
from rootwise.store.slots import body_of, place

_Columns = tuple[Any, ...]
_KEYS_AT_ONCE, _ROWS_AT_ONCE = 500, 2000
_USER: Any = bindparam("user")
_KEYS: Any = bindparam("keys", expanding=True)


@dataclass(frozen=True)
class UserState:
    """Where a user's data stands. A new `epoch` means that rows were removed or rewritten, so caches start again."""

    encoder: str
    epoch: str
    reasoner: str = "local"
    last_seq: int = 0
    tree_version: int = 0
    pruned_at: datetime | None = None
    # How many unfounded parts of model replies were thrown away.
    dropped: int = 0
    # The version of the model bundle with which the tree was begun.
    bundle: int = 1


def new_epoch() -> str:
    return uuid.uuid4().hex


def _select(table: Table, *columns: Any) -> Select[Any]:
    return select(*columns or [table]).select_from(table).where(table.c.user_id == _USER)


def _delete(table: Table) -> Delete:
    return delete(table).where(table.c.user_id == _USER)


# Building a statement costs more than running it, so those on the path of an add, a recall or a forget are built once.
_STATE = _select(users, *list(users.c)[1:])
_SET_STATE = update(users).where(users.c.user_id == _USER)
_INSERT = {table: insert(table) for table in USER_TABLES}
_MESSAGES = _select(messages, body_of(messages))
_MESSAGES_AFTER = _MESSAGES.where(messages.c.seq > bindparam("seq")).order_by(messages.c.seq)
_MESSAGES_BY = {name: _MESSAGES.where(messages.c[name].in_(_KEYS)) for name in ("id_key", "seq")}
_IN_SESSION = _MESSAGES.where(messages.c.session_key == bindparam("session"))
_SESSION_AFTER = _IN_SESSION.where(messages.c.seq > bindparam("seq")).order_by(messages.c.seq).limit(bindparam("count"))
_SESSION_BEFORE = (
    _IN_SESSION.where(messages.c.seq < bindparam("seq")).order_by(messages.c.seq.desc()).limit(bindparam("count"))
)
_DELETE_MESSAGES = _delete(messages).where(messages.c.seq.in_(_KEYS))
_LATEST = _MESSAGES.order_by(messages.c.at.desc(), messages.c.seq.desc()).limit(1).offset(bindparam("skip"))
_BEFORE = arrivals.alias()
_PREVIOUS_IN_SESSION = select(func.max(_BEFORE.c.seq)).where(
    _BEFORE.c.user_id == _USER, _BEFORE.c.session_key == arrivals.c.session_key, _BEFORE.c.seq < arrivals.c.seq
)
_FOLLOWS = func.coalesce(arrivals.c.follows, _PREVIOUS_IN_SESSION.scalar_subquery(), 0)
_ARRIVALS = _select(arrivals, *(_FOLLOWS if column.name == "follows" else column for column in list(arrivals.c)[1:]))
_ARRIVALS_BY = {name: _ARRIVALS.where(arrivals.c[name].in_(_KEYS)) for name in ("id_key", "digest")}
_NODES_AFTER = _select(nodes, body_of(nodes)).where(nodes.c.version > bindparam("version"))
_NODE = _select(nodes, body_of(nodes)).where(nodes.c.id == bindparam("id"))
_DELETE_NODES = _delete(nodes).where(nodes.c.id.in_(_KEYS))
_NEXT_PENDING = (
    _select(pending, pending.c.seq)
    .where(pending.c.failures == 0, pending.c.seq <= bindparam("seq"))
    .order_by(pending.c.at, pending.c.seq)
    .limit(bindparam("count"))
)
_PENDING_COUNTS = _select(pending, func.count(), func.coalesce(func.sum(pending.c.failures), 0))
_DELETE_PENDING = _delete(pending).where(pending.c.seq.in_(_KEYS))
_VETOES = _select(vetoes, vetoes.c.digest)
_ALL = 2**31 - 1


def _arrival(row: Row[*_Columns]) -> Arrival:
    return Arrival(*row)


class UserRows:
    """One user's rows, inside one transaction."""

    def __init__(self, connection: Connection, user_id: str) -> None:
        self._connection = connection
        self.user_id = user_id

    def state(self) -> UserState | None:
        row = self._run(_STATE).first()
        return UserState(*row) if row else None

    def save_state(self, state: UserState) -> None:
        if not self._run(_SET_STATE, **vars(state)).rowcount:
            self._insert(users, [vars(state)])

    def delete_user(self) -> None:
        for table in USER_TABLES:
            self._run(_delete(table))

    def messages_after(self, seq: int = 0) -> Iterator[IndexedMessage]:
        return self._messages(_MESSAGES_AFTER, seq=seq)

    def messages_by_id(self, ids: Iterable[str]) -> dict[str, IndexedMessage]:
        return {stored.message.id: stored for stored in self._messages_with("id_key", map(id_key, ids))}

    def session(self, session_id: str | None, after_seq: int = 0, count: int = _ALL) -> list[IndexedMessage]:
        return list(self._messages(_SESSION_AFTER, session=session_key(session_id), seq=after_seq, count=count))

    def earlier(self, stored: IndexedMessage, count: int) -> list[Message]:
        """The turns just before a message in its session and scope, in order."""
        tail = self.session_tail(stored.message.session_id, count, stored.seq)
        return [before.message for before in tail if before.message.scope == stored.message.scope]

    def session_tail(self, session_id: str | None, count: int, before_seq: int = _ALL) -> list[IndexedMessage]:
        return list(self._messages(_SESSION_BEFORE, session=session_key(session_id), seq=before_seq, count=count))[::-1]

    def messages_by_seq(self, seqs: Iterable[int]) -> dict[int, IndexedMessage]:
        return {stored.seq: stored for stored in self._messages_with("seq", seqs)}

    def messages_with_terms(self, hashes: Sequence[bytes]) -> list[IndexedMessage]:
        """The messages whose bodies hold any of these hashed search terms, and by chance a few others."""
        find = func.instr if self._connection.dialect.name == "sqlite" else func.pg_catalog.position
        tests = [find(body_of(messages), literal(hash_, LargeBinary)) > 0 for hash_ in hashes]
        return list(self._messages(_MESSAGES.where(or_(*tests)))) if tests else []

    def page(self, session_id: str | None, limit: int | None, offset: int) -> list[Message]:
        query = _MESSAGES if session_id is None else _IN_SESSION
        query = query.order_by(messages.c.at, messages.c.seq).limit(limit).offset(offset)
        return [stored.message for stored in self._messages(query, session=session_key(session_id))]

    def message_count(self) -> int:
        return int(self._run(_select(messages, func.count())).scalar_one())

    def insert_messages(self, batch: Collection[IndexedMessage]) -> None:
        rows = [
            {"id_key": id_key(m.id), "seq": seq, "session_key": session_key(m.session_id), "at": m.at}
            for m, seq, *_ in batch
        ]
        self._insert_with_bodies(messages, rows, list(map(message_format.pack, batch)))

    def delete_messages(self, batch: Collection[IndexedMessage]) -> None:
        self._for_keys(_DELETE_MESSAGES, [stored.seq for stored in batch])
        self.clear_pending(batch)

    def rewrite_messages(self, batch: Collection[IndexedMessage]) -> None:
        """Store messages again in their places. Those that are pending stay so."""
        self._for_keys(_DELETE_MESSAGES, [stored.seq for stored in batch])
        self.insert_messages(batch)

    def said_until(self, moment: datetime) -> list[IndexedMessage]:
        return list(self._messages(_MESSAGES.where(messages.c.at <= moment).order_by(messages.c.seq)))

    def latest_event(self) -> datetime | None:
        """When the latest message was said. A correction is no event of the history."""
        skip = 0
        while found := list(self._messages(_LATEST, skip=skip)):
            if found[0].message.origin != "correction":
                return found[0].message.at
            skip += 1
        return None

    def next_pending(self, count: int, up_to_seq: int) -> list[IndexedMessage]:
        """The earliest messages that are not yet understood, less those that have failed."""
        found = self._messages_with("seq", self._run(_NEXT_PENDING, count=count, seq=up_to_seq).scalars())
        return sorted(found, key=lambda stored: (stored.message.at, stored.seq))

    def pending_seqs(self) -> set[int]:
        return set(self._run(_select(pending, pending.c.seq)).scalars())

    def pending_counts(self) -> tuple[int, int]:
        """How many messages are pending, and how many of those have failed."""
        count, failed = self._run(_PENDING_COUNTS).one()
        return count, int(failed)

    def mark_pending(self, batch: Collection[IndexedMessage], *, failed: bool = False) -> None:
        self.clear_pending(batch)
        self._insert(pending, [{"seq": m.seq, "at": m.message.at, "failures": int(failed)} for m in batch])

    def retry_failed(self) -> None:
        self._run(update(pending).where(pending.c.user_id == _USER).values(failures=0))

    def clear_pending(self, batch: Iterable[IndexedMessage]) -> None:
        self._for_keys(_DELETE_PENDING, [stored.seq for stored in batch])

    def arrivals(self) -> list[Arrival]:
        return [_arrival(row) for row in self._run(_ARRIVALS.order_by(arrivals.c.seq))]

    def arrivals_with(self, column: str, keys: Iterable[str]) -> list[Arrival]:
        """The arrivals whose `id_key` or `digest` is among the keys, in order."""
        return sorted(map(_arrival, self._matching(_ARRIVALS_BY[column], keys)), key=lambda arrival: arrival.seq)

    def insert_arrivals(self, batch: Iterable[Arrival]) -> None:
        self._insert(arrivals, [asdict(arrival) for arrival in batch])

    def delete_arrivals(self, ids: Iterable[str]) -> None:
        self._for_keys(_delete(arrivals).where(arrivals.c.id_key.in_(_KEYS)), map(id_key, ids))

    def mark_forgotten(self, ids: Iterable[str]) -> None:
        theirs = update(arrivals).where(arrivals.c.user_id == _USER, arrivals.c.id_key.in_(_KEYS))
        self._for_keys(theirs.values(forgotten=True), map(id_key, ids))

    def nodes_after(self, version: int = -1) -> list[AnyNode]:
        """The nodes written since a tree version, oldest first."""
        bodies = self._run(_NODES_AFTER, version=version).scalars().all()
        return sorted(map(node_format.unpack, bodies), key=lambda node: node.position)

    def node(self, id_: str) -> AnyNode | None:
        body = self._run(_NODE, id=id_).scalar()
        return node_format.unpack(body) if body else None

    def node_counts(self) -> dict[str, int]:
        query = _select(nodes, nodes.c.level, func.count()).where(nodes.c.status == "active").group_by(nodes.c.level)
        return {row[0]: row[1] for row in self._run(query)}

    def save_nodes(self, batch: Sequence[AnyNode], version: int) -> None:
        self.delete_nodes([node.id for node in batch])
        rows = [{"id": node.id, "version": version, "level": node.level, "status": node.status} for node in batch]
        self._insert_with_bodies(nodes, rows, list(map(node_format.pack, batch)))

    def delete_nodes(self, ids: Iterable[str]) -> None:
        self._for_keys(_DELETE_NODES, ids)

    def vetoes(self) -> set[str]:
        return set(self._run(_VETOES).scalars())

    def add_vetoes(self, digests: set[str]) -> None:
        self._insert(vetoes, [{"digest": digest} for digest in digests - self.vetoes()])

    def delete_vetoes(self, digests: set[str]) -> None:
        self._for_keys(_delete(vetoes).where(vetoes.c.digest.in_(_KEYS)), digests)

    def _run(self, statement: Executable, **values: Any) -> CursorResult[*_Columns]:
        return self._connection.execute(statement, {"user": self.user_id, **values})

    def _messages(self, statement: Executable, **values: Any) -> Iterator[IndexedMessage]:
        for bodies in self._run(statement, **values).scalars().partitions(_ROWS_AT_ONCE):
            yield from map(message_format.unpack, bodies)

    def _messages_with(self, column: str, keys: Iterable[object]) -> list[IndexedMessage]:
        return [message_format.unpack(body) for (body,) in self._matching(_MESSAGES_BY[column], keys)]

    def _insert(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            self._connection.execute(_INSERT[table], [{"user_id": self.user_id, **row} for row in rows])

    def _insert_with_bodies(self, table: Table, rows: Sequence[dict[str, Any]], bodies: Sequence[bytes]) -> None:
        self._insert(table, [row | placed for row, placed in zip(rows, place(self._connection, bodies), strict=True)])

    def _for_keys(self, statement: Executable, keys: Iterable[object]) -> list[CursorResult[*_Columns]]:
        listed = list(dict.fromkeys(keys))
        starts = range(0, len(listed), _KEYS_AT_ONCE)
        return [self._run(statement, keys=listed[start : start + _KEYS_AT_ONCE]) for start in starts]

    def _matching(self, statement: Executable, keys: Iterable[object]) -> list[Row[*_Columns]]:
        return [row for result in self._for_keys(statement, keys) for row in result]
