"""Read-only views of a user's memory."""

from rootwise.engine.workspace import Workspace
from rootwise.errors import NotFoundError
from rootwise.records import Level
from rootwise.results import Explanation, Node, Status
from rootwise.tree.explain import explain, explain_message, public


def nodes(
    space: Workspace, user_id: str, level: Level | None, history: bool, limit: int | None, offset: int
) -> list[Node]:
    with space.index(user_id) as index:
        found = [node for node in index.tree.nodes.values() if level in (None, node.level) and (history or node.active)]
        return [public(index.tree, node) for node in found[offset:][:limit]]


def explanation(space: Workspace, user_id: str, id_: str) -> Explanation:
    with space.index(user_id) as index:
        if id_ in index.tree.nodes:
            return explain(index.tree, index.tree[id_], index.quote, space.config)
        if id_ in index.messages:
            return explain_message(index.messages[id_])
    raise NotFoundError(f"User {user_id!r} has no node or message {id_!r}.")


def status(space: Workspace, user_id: str) -> Status:
    with space.database.read(user_id) as rows:
        head, (pending, failed), counts = rows.head(), rows.pending_counts(), rows.node_counts()
        return Status(
            user_id=user_id,
            messages=rows.message_count(),
            pending=pending,
            failed=failed,
            dropped=head.dropped if head else 0,
            nodes={level: counts.get(level, 0) for level in ("leaf", "pattern", "claim", "root_memory")},
            encoder=head.encoder if head else space.encoder.embedder.name,
            bundle=head.bundle if head else space.bundle.version,
            rebuild_advised=head is not None and head.reasoner == "local" and head.bundle < space.bundle.version,
        )


def reasoner_of(space: Workspace, user_id: str) -> str | None:
    """The kind of reasoner that the user's last write used."""
    with space.database.read(user_id) as rows:
        return head.reasoner if (head := rows.head()) else None
