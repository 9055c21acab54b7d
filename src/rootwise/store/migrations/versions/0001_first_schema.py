"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _create(name: str, key: list[str], optional: tuple[str, ...] = (), /, **types: Any) -> None:
    columns = [sa.Column(column, kind, nullable=column in optional) for column, kind in types.items()]
    op.create_table(name, *columns, sa.PrimaryKeyConstraint(*key))


def upgrade() -> None:
    text, big, blob = sa.Text, sa.BigInteger, sa.LargeBinary
    _create("settings", ["key"], key=text, value=text)
    _create(
        "users", ["user_id"], ("pruned_at",),
        user_id=text().with_variant(text(collation="C"), "postgresql"), encoder=text, epoch=text, reasoner=text,
        last_seq=big, tree_version=big, pruned_at=big, dropped=big,
    )  # fmt: skip
    _create(
        "messages", ["user_id", "id"], ("session_id", "name"),
        user_id=text, id=text, seq=big, session_id=text, role=text, origin=text, name=text, at=big,
        content=text, metadata=text, spans=text, vectors=blob,
    )  # fmt: skip
    _create("pending", ["user_id", "message_id"], user_id=text, message_id=text, at=big, seq=big, failures=sa.Integer)
    _create(
        "arrivals", ["user_id", "seq"],
        user_id=text, seq=big, id_key=text, session_key=text, digest=text, at=big, forgotten=sa.Boolean,
    )  # fmt: skip
    _create(
        "nodes", ["user_id", "id"],
        user_id=text, id=text, version=big, level=text, status=text, body=text, vector=blob, cues=blob,
    )  # fmt: skip
    _create("vetoes", ["user_id", "digest"], user_id=text, digest=text)
    _create(
        "api_keys", ["id"], ("user_id", "revoked_at"),
        id=text, digest=text, user_id=text, name=text, created_at=big, revoked_at=big,
    )  # fmt: skip
    op.create_index("messages_in_order", "messages", ["user_id", "seq"], unique=True)
    op.create_index("messages_by_time", "messages", ["user_id", "at", "seq"])
    op.create_index("messages_by_session", "messages", ["user_id", "session_id", "seq"])
    op.create_index("arrivals_by_id", "arrivals", ["user_id", "id_key"])
    op.create_index("arrivals_by_digest", "arrivals", ["user_id", "digest"])
    op.create_index("arrivals_by_session", "arrivals", ["user_id", "session_key", "seq"])
    op.create_index("nodes_by_version", "nodes", ["user_id", "version"])
