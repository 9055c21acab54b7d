"""Records the model bundle behind each user's tree, and each speaker's offset from UTC."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("users", sa.Column("bundle", sa.Integer, nullable=False, server_default="1"))
    op.add_column("messages", sa.Column("utc_offset", sa.Integer, nullable=False, server_default="0"))
