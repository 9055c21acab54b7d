"""Stores new messages, searchable and marked as pending, in one transaction, and has them understood."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from rootwise.config import Config
from rootwise.contract.messages import Incoming, parse_messages
from rootwise.contract.requests import Add
from rootwise.contract.values import moment
from rootwise.records import SECOND_HAND, Arrival, IndexedMessage, Message, id_key, session_key
from rootwise.results import Receipt
from rootwise.runtime.background import Scheduler
from rootwise.runtime.derive import Deriver
from rootwise.runtime.encoding import Encoder
from rootwise.runtime.users import Users, Write
from rootwise.service.batch import Batch, digest, generated_id, speaker
from rootwise.service.erasing import withdraw_messages
from rootwise.service.rederive import followed_by
from rootwise.service.resend import Recognised, recognise
from rootwise.store.queries import UserRows
from rootwise.text.dates import utc_offset
from rootwise.text.passages import searchable

# A batch this small is probably all new, so it is encoded before the first look at the store.
_ONE_EXCHANGE = 2


def add(request: Add, intake: "Intake", deriver: Deriver, scheduler: Scheduler, config: Config) -> Receipt:
    batch = Batch(
        parse_messages(request.messages, request.user_id, config),
        request.session_id,
        moment(request.at, "at"),
        datetime.now(UTC),
        dict(request.metadata or {}),
        utc_offset(request.at),
        scope=request.scope,
    )
    stored = intake.store(request.user_id, batch)
    if request.wait:
        return followed_by(stored, deriver.catch_up(request.user_id))
    scheduler.request(request.user_id)
    return stored


@dataclass(frozen=True)
class Intake:
    users: Users
    encoder: Encoder
    # The kind of reasoner that is to understand the messages.
    reasoner_name: str

    def store(self, user_id: str, batch: Batch) -> Receipt:
        positions = range(len(batch.messages))
        # The embedder may be remote, so it runs between transactions, and only on what is new.
        encoded = self._encode(batch, positions) if len(positions) <= _ONE_EXCHANGE else {}
        while True:
            with self.users.write(user_id) as write:
                found = recognise(write.rows, batch)
                new = [position for position in positions if position not in found.known]
                if not (missing := [position for position in new if position not in encoded]):
                    return self._insert(write, batch, found, {position: encoded[position] for position in new})
            encoded |= self._encode(batch, missing)

    def _encode(self, batch: Batch, positions: Sequence[int]) -> dict[int, IndexedMessage]:
        encoded = self.encoder.messages([_message(batch.messages[position], batch) for position in positions])
        return dict(zip(positions, encoded, strict=True))

    def _insert(self, write: Write, batch: Batch, found: Recognised, new: dict[int, IndexedMessage]) -> Receipt:
        rows, ids = write.rows, _ids_of_known(write.rows, found)
        edited = rows.messages_by_id(found.ids[position] for position in new if position in found.ids)
        storing: dict[str, IndexedMessage] = {}
        arrivals: list[Arrival] = []
        follows = found.session_end
        for position, incoming in enumerate(batch.messages):
            seq = found.known[position].seq if position in found.known else write.state.last_seq + len(arrivals) + 1
            id_ = ids.setdefault(position, found.ids.get(position) or generated_id(rows.user_id, seq, digest(incoming)))
            if position in new and id_ not in storing:
                stored = new[position]._replace(message=replace(new[position].message, id=id_), seq=seq)
                storing[id_] = _in_place_of(edited[id_], stored, incoming, batch) if id_ in edited else stored
                said = storing[id_].message
                keys = id_key(id_), session_key(said.session_id, said.scope), digest(incoming)
                arrivals.append(Arrival(seq, *keys, said.at, speaker=speaker(incoming), follows=follows))
            if incoming.role != "system":
                follows = seq
        removed: list[str] = []
        if edited:
            write.tree = self.users.take_tree(rows, write.state)
            removed = withdraw_messages(rows, write.tree, list(edited.values()))
            write.start_new_epoch()
        if storing:
            write.append(list(storing.values()))
            rows.insert_arrivals(arrivals)
            rows.mark_pending([stored for stored in storing.values() if stored.message.role == "user"])
            write.update(last_seq=arrivals[-1].seq, reasoner=self.reasoner_name)
        return Receipt(
            message_ids=tuple(ids[position] for position in sorted(ids)),
            known=tuple(ids[position] for position in sorted(found.known)),
            removed=tuple(removed),
            pending=rows.pending_counts()[0],
        )


def _ids_of_known(rows: UserRows, found: Recognised) -> dict[int, str]:
    """The ids under which the known messages are stored, where they still are."""
    stored = rows.messages_by_seq(arrival.seq for arrival in found.known.values())
    return {position: stored[a.seq].message.id for position, a in found.known.items() if a.seq in stored}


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
        scope=batch.scope,
    )


def _in_place_of(old: IndexedMessage, new: IndexedMessage, incoming: Incoming, batch: Batch) -> IndexedMessage:
    """An edit keeps the message's place, and whatever the caller did not give anew."""
    second_hand = incoming.origin == "user" and old.message.origin in SECOND_HAND
    timed = new.message if incoming.at or batch.at else old.message
    message = replace(
        new.message,
        at=timed.at,
        utc_offset=timed.utc_offset,
        session_id=batch.session_id or old.message.session_id,
        name=incoming.name or old.message.name,
        origin=old.message.origin if second_hand else incoming.origin,
        # An import marks only what it adds, since undoing it erases what is marked.
        metadata=old.message.metadata if batch.from_a_file else batch.metadata or old.message.metadata,
    )
    # The dates in its text count from its time.
    passages = tuple(searchable(message, (passage.start, passage.end)) for passage in new.passages)
    return IndexedMessage(message, old.seq, passages, new.vectors)
