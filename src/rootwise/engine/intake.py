"""Stores new messages, searchable and marked as pending, in one transaction."""

from dataclasses import replace

from rootwise.engine.erase import withdraw_messages
from rootwise.engine.parsing import Incoming
from rootwise.engine.resend import Batch, digest, id_key, recognise
from rootwise.engine.workspace import Workspace, load_tree, save_tree
from rootwise.records import Arrival, Indexed, Message, fingerprint
from rootwise.results import Receipt
from rootwise.store.queries import Head, UserRows, new_epoch


def take_in(space: Workspace, user_id: str, batch: Batch) -> Receipt:
    encoded: dict[int, Indexed] = {}
    # The embedder may be remote, so it runs between transactions, and only on what is new.
    if len(batch.messages) <= 2:
        encoded = _encode(space, batch, list(range(len(batch.messages))))
    while True:
        with space.database.write(user_id) as rows:
            head = space.head(rows) or Head(space.encoder.embedder.name, new_epoch(), bundle=space.bundle.version)
            known = recognise(rows, batch)
            new = [index for index in range(len(batch.messages)) if index not in known]
            if not (missing := [index for index in new if index not in encoded]):
                return _store(space, rows, head, batch, known, {index: encoded[index] for index in new})
        encoded |= _encode(space, batch, missing)


def generated_id(user_id: str, seq: int, digest: str) -> str:
    return f"m_{fingerprint(user_id, seq, digest)[:12]}"


def _encode(space: Workspace, batch: Batch, positions: list[int]) -> dict[int, Indexed]:
    encoded = space.encoder.messages([_message(batch.messages[index], batch) for index in positions])
    return dict(zip(positions, encoded, strict=True))


def _message(incoming: Incoming, batch: Batch) -> Message:
    return Message(
        id=incoming.id or "",
        role=incoming.role,
        content=incoming.content,
        at=incoming.at or batch.at or batch.received,
        origin=incoming.origin,
        session_id=batch.session_id,
        name=incoming.name,
        metadata=batch.metadata,
        utc_offset=incoming.utc_offset if incoming.at else batch.utc_offset,
    )


def _store(
    space: Workspace, rows: UserRows, head: Head, batch: Batch, known: dict[int, Arrival], new: dict[int, Indexed]
) -> Receipt:
    ids = {i: batch.messages[i].id or generated_id(rows.user_id, old.seq, old.digest) for i, old in known.items()}
    edited = rows.messages_by_id(filter(None, (stored.message.id for stored in new.values())))
    storing: dict[str, Indexed] = {}
    arrivals: list[Arrival] = []
    for index, stored in new.items():
        incoming, seq = batch.messages[index], head.last_seq + len(arrivals) + 1
        id_ = ids[index] = incoming.id or generated_id(rows.user_id, seq, digest(incoming))
        if id_ not in storing:
            stored = replace(stored, message=replace(stored.message, id=id_), seq=seq)
            storing[id_] = _in_place_of(edited[id_], stored, incoming, batch) if id_ in edited else stored
            arrivals.append(Arrival(seq, id_key(id_), batch.session_key, digest(incoming), stored.message.at))
    removed: list[str] = []
    if edited:
        tree = load_tree(rows, head)
        removed = withdraw_messages(rows, tree, list(edited.values()), space.config)
        head = save_tree(rows, head, tree, epoch=new_epoch())
    if storing:
        rows.insert_messages(storing.values())
        rows.insert_arrivals(arrivals)
        rows.mark_pending([stored for stored in storing.values() if stored.message.role == "user"])
        rows.save_head(replace(head, last_seq=arrivals[-1].seq, reasoner=space.reasoner.name))
    return Receipt(
        message_ids=tuple(ids[index] for index in sorted(ids)),
        known=tuple(ids[index] for index in sorted(known)),
        removed=tuple(removed),
        pending=rows.pending_counts()[0],
    )


def _in_place_of(old: Indexed, new: Indexed, incoming: Incoming, batch: Batch) -> Indexed:
    """An edit keeps the message's place, and whatever the caller did not give anew."""
    timed = new.message if incoming.at or batch.at else old.message
    message = replace(
        new.message,
        at=timed.at,
        utc_offset=timed.utc_offset,
        session_id=batch.session_id or old.message.session_id,
        metadata=batch.metadata or old.message.metadata,
    )
    return replace(new, message=message, seq=old.seq)
