"""Work on a whole store: checking its invariants, and copying it."""

from collections import Counter
from collections.abc import Iterator

from rootwise.engine.resend import id_key
from rootwise.errors import InputError
from rootwise.results import Progress
from rootwise.store.database import Database
from rootwise.store.queries import UserRows
from rootwise.tree.invariants import violations


def copy(source: Database, target: Database, progress: Progress | None) -> int:
    """One snapshot of the source, in one transaction of the target. Returns the number of users."""
    with source.whole() as old, target.whole(writing=True) as new:
        if not new.is_empty():
            raise InputError(f"{target.name} already holds users or keys. Copy into an empty store.")
        done = 0
        for count in new.copy_from(old):
            done += count
            if progress:
                progress("Copying rows", done, None)
        return len(new.user_ids())


def check(database: Database, progress: Progress | None) -> list[str]:
    if damage := database.damage():
        return damage
    with database.whole() as store:
        problems = [f"User {user!r} has rows in {table}, but none in users." for table, user in store.strays()]
        user_ids = store.user_ids()
    for done, user_id in enumerate(user_ids, 1):
        with database.read(user_id) as rows:
            try:
                problems += [f"User {user_id!r}: {problem}" for problem in _problems(rows)]
            except (ValueError, TypeError) as error:
                problems.append(f"User {user_id!r}: A row cannot be read: {str(error).splitlines()[0]}.")
        if progress:
            progress("Checking", done, len(user_ids))
    return problems


def _problems(rows: UserRows) -> Iterator[str]:
    if (head := rows.head()) is None:
        return
    stored, nodes = list(rows.messages_after()), rows.nodes_after()
    messages = {indexed.message.id: indexed.message for indexed in stored}
    arrivals = {arrival.id_key: arrival for arrival in rows.arrivals()}
    widths = Counter(len(indexed.vectors) // len(indexed.spans) for indexed in stored if indexed.spans)
    width = max(widths, key=widths.__getitem__, default=0)
    for indexed in stored:
        message = indexed.message
        if indexed.seq > head.last_seq or id_key(message.id) not in arrivals:
            yield f"Message {message.id} has no record of its arrival."
        if len(indexed.vectors) != width * len(indexed.spans) or (indexed.spans and not width):
            yield f"Message {message.id} has the wrong vectors. `rootwise reindex` mends that."
        if any(end > len(message.content) for _, end in indexed.spans):
            yield f"Message {message.id} is shorter than its passages."
    held = {id_key(id_) for id_ in messages}
    if lost := sum(key not in held and not arrival.forgotten for key, arrival in arrivals.items()):
        yield f"{lost} message(s) arrived and were never forgotten, yet are missing."
    yield from (f"The missing message {id_} is marked as pending." for id_ in sorted(rows.pending_ids() - {*messages}))
    yield from (f"Node {node.id} is ahead of the tree's version." for node in rows.nodes_after(head.tree_version))
    yield from violations({node.id: node for node in nodes}, messages)
