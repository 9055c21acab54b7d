"""Where the bodies of messages and nodes lie, so that erasing one leaves no copy of it in a SQLite file.

When SQLite rebalances a table, it leaves copies of moved rows in the free space of pages, and `secure_delete` misses
those. A table whose rows are only appended, and never resized or deleted, is never rebalanced. So on SQLite each body
has a slot in such a table. Deleting its owner fires a trigger that overwrites the slot with zeros and lists it as free,
and a later body of about that size takes it over. On PostgreSQL a body stays in its owner's row.
"""

import math
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, LargeBinary, Table, func, select

from rootwise.store.schema import slots

_TAKE_FREE = "SELECT id FROM free_slots WHERE capacity = ? LIMIT 1"


def body_of(owner: Table) -> ColumnElement[bytes]:
    """A row's body, wherever it lies."""
    in_slot = select(func.substr(slots.c.data, 1, owner.c.length)).where(slots.c.id == owner.c.slot)
    return func.coalesce(owner.c.body, in_slot.scalar_subquery(), type_=LargeBinary)


def place(connection: Connection, bodies: Sequence[bytes]) -> list[dict[str, Any]]:
    """Make room for some bodies, and return the columns by which each owner finds its own."""
    if connection.dialect.name != "sqlite":
        return [{"body": body, "slot": None, "length": len(body)} for body in bodies]
    return [{"body": None, "slot": _fill_a_slot(connection, body), "length": len(body)} for body in bodies]


def _fill_a_slot(connection: Connection, body: bytes) -> int:
    data = body.ljust(_capacity(len(body)), b"\0")
    free: int | None = connection.exec_driver_sql(_TAKE_FREE, (len(data),)).scalar()
    if free is None:
        return connection.exec_driver_sql("INSERT INTO slots (data) VALUES (?)", (data,)).lastrowid
    connection.exec_driver_sql("DELETE FROM free_slots WHERE capacity = ? AND id = ?", (len(data), free))
    connection.exec_driver_sql("UPDATE slots SET data = ? WHERE id = ?", (data, free))
    return free


def _capacity(length: int) -> int:
    """Sizes come in eight steps to each doubling, so that free slots are soon reused and little of one is wasted."""
    step = 1 << max(length.bit_length() - 4, 5)
    return math.ceil(length / step) * step
