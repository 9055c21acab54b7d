"""Work on a whole store: checking its invariants, copying it, and moving it to another embedder."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from rootwise.errors import InputError
from rootwise.records import id_key
from rootwise.results import Progress
from rootwise.runtime.encoding import Encoder
from rootwise.store.database import Database
from rootwise.store.queries import UserRows, new_epoch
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


def reindex(database: Database, encoder: Encoder, progress: Progress | None) -> None:
    with database.whole() as store:
        user_ids = store.user_ids()
    for done, user_id in enumerate(user_ids, 1):
        while not _reindex_user(database, encoder, user_id):
            pass
        if progress:
            progress("Reindexing", done, len(user_ids))


def _reindex_user(database: Database, encoder: Encoder, user_id: str) -> bool:
    """Says whether it is done. It is not if the user's memory changed while the embedder ran."""
    with database.read(user_id) as rows:
        if (state := rows.state()) is None:
            return True
        stored, nodes = list(rows.messages_after()), rows.nodes_after()
    encoded = encoder.messages([old.message for old in stored])
    stored = [new._replace(seq=old.seq, ratings=old.ratings) for old, new in zip(stored, encoded, strict=True)]
    nodes = encoder.nodes(nodes)
    with database.write(user_id) as rows:
        if rows.state() != state:
            return False
        rows.rewrite_messages(stored)
        rows.save_nodes(nodes, state.tree_version)
        rows.save_state(replace(state, encoder=encoder.embedder.name, epoch=new_epoch()))
    return True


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
    if (state := rows.state()) is None:
        return
    stored, nodes = list(rows.messages_after()), rows.nodes_after()
    messages = {indexed.message.id: indexed.message for indexed in stored}
    arrivals = {arrival.id_key: arrival for arrival in rows.arrivals()}
    widths = Counter(len(indexed.vectors) // len(indexed.passages) for indexed in stored if indexed.passages)
    width = max(widths, key=widths.__getitem__, default=0)
    for indexed in stored:
        message = indexed.message
        if indexed.seq > state.last_seq or id_key(message.id) not in arrivals:
            yield f"Message {message.id} has no record of its arrival."
        if len(indexed.vectors) != width * len(indexed.passages) or (indexed.passages and not width):
            yield f"Message {message.id} has the wrong vectors. `rootwise reindex` mends that."
        if any(passage.end > len(message.content) for passage in indexed.passages):
            yield f"Message {message.id} is shorter than its passages."
    held = {id_key(id_) for id_ in messages}
    if lost := sum(key not in held and not arrival.forgotten for key, arrival in arrivals.items()):
        yield f"{lost} message(s) arrived and were never forgotten, yet are missing."
    for seq in sorted(rows.pending_seqs() - {indexed.seq for indexed in stored}):
        yield f"The missing message number {seq} is marked as pending."
    yield from (f"Node {node.id} is ahead of the tree's version." for node in rows.nodes_after(state.tree_version))
    yield from violations({node.id: node for node in nodes}, messages)
