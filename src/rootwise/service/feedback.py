"""Keeps a rating with the message that is its evidence."""

from rootwise.config import Config
from rootwise.contract.messages import parse_query
from rootwise.contract.requests import Feedback
from rootwise.errors import NotFoundError
from rootwise.models.encoder import MiniLM
from rootwise.nodes import Leaf
from rootwise.records import Rating, Source
from rootwise.results import Receipt
from rootwise.runtime.users import Users, Write
from rootwise.vectors import to_bytes

_MOST_RATINGS = 50


def feedback(request: Feedback, users: Users, encoder: MiniLM, config: Config) -> Receipt:
    vector = to_bytes(encoder.embed([parse_query(request.query, config)])[0])
    with users.write(request.user_id) as write:
        rows, (span, node_id) = write.rows, _evidence(users, write, request)
        stored = rows.messages_by_id([span.message_id])[span.message_id]
        new = Rating(span.start, span.end, node_id, vector, request.helpful)
        # Rating the same thing for the same request again replaces the earlier rating.
        ratings = [*(old for old in stored.ratings if old[:-1] != new[:-1]), new][-_MOST_RATINGS:]
        rows.rewrite_messages([stored._replace(ratings=tuple(ratings))])
        write.start_new_epoch()
        return Receipt(message_ids=(span.message_id,), pending=rows.pending_counts()[0])


def _evidence(users: Users, write: Write, request: Feedback) -> tuple[Source, str]:
    """The words that are rated. An inference is rated by its id, beside the first of its evidence."""
    if stored := write.rows.messages_by_id([request.id]).get(request.id):
        return stored.message.source(0, len(stored.message.content)), ""
    if (node := write.rows.node(request.id)) is None:
        raise NotFoundError(f"User {request.user_id!r} has no node or message {request.id!r}.")
    if isinstance(node, Leaf):
        return node.sources[0], ""
    return users.take_tree(write.rows, write.state).sources(node)[0], node.id
