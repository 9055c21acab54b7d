"""Read-only views of a user's memory."""

from collections import defaultdict
from typing import get_args

from rootwise.contract.arguments import NodeLevel
from rootwise.contract.requests import Explain, GetStatus, ListMessages, ListNodes, ListPeople
from rootwise.errors import NotFoundError
from rootwise.nodes import Leaf
from rootwise.reasoning.local.reasoner import LocalReasoner
from rootwise.records import Message
from rootwise.results import Explanation, Node, Person, Status
from rootwise.runtime.users import Users
from rootwise.store.database import Database
from rootwise.tree.explain import explain, explain_message, public
from rootwise.tree.graph import Tree


def nodes(request: ListNodes, users: Users) -> list[Node]:
    with users.index(request.user_id) as index:
        of_level = (node for node in index.tree.nodes.values() if request.level in (None, node.level))
        found = [node for node in of_level if request.history or node.active]
        return [public(index.tree, node) for node in found[request.offset :][: request.limit]]


def people(request: ListPeople, users: Users) -> list[Person]:
    """Those of whom most is known come first."""
    with users.index(request.user_id) as index:
        known, found = index.tree.people(request.scope), defaultdict(list)
        for leaf in index.tree.active(Leaf):
            for someone in known.in_leaf(leaf) if leaf.scope in (None, request.scope) else ():
                found[someone].append(public(index.tree, leaf))
    listed = [
        Person(who.name or None, who.relation, tuple(leaves)) for who, leaves in found.items() if who.is_one_person
    ]
    return sorted(listed, key=lambda person: -len(person.leaves))


def messages(request: ListMessages, database: Database) -> list[Message]:
    with database.read(request.user_id) as rows:
        return rows.page(request.session_id, request.limit, request.offset)


def explanation(request: Explain, users: Users) -> Explanation:
    with users.index(request.user_id) as index:
        if request.id in index.tree.nodes:
            return explain(index.tree, index.tree[request.id], index.quote)
        if request.id in index.messages:
            return explain_message(index.messages[request.id])
    raise NotFoundError(f"User {request.user_id!r} has no node or message {request.id!r}.")


def status(request: GetStatus, users: Users) -> Status:
    newest = users.first_state()
    with users.database.read(request.user_id) as rows:
        state, (pending, failed), counts = rows.state() or newest, rows.pending_counts(), rows.node_counts()
        # A tree that a language model made would lose by a rebuild with the bundle alone.
        advised = state.bundle < newest.bundle and not Tree(rows.nodes_after()).by_a_model
        return Status(
            user_id=request.user_id,
            messages=rows.message_count(),
            pending=pending,
            failed=failed,
            dropped=state.dropped,
            nodes={level: counts.get(level, 0) for level in get_args(NodeLevel)},
            encoder=state.encoder,
            bundle=state.bundle,
            rebuild_advised=advised and state.reasoner == LocalReasoner.name,
        )
