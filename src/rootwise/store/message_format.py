"""How a message is stored: one body that holds everything which its caller chose, and all derived from its text."""

import json
from datetime import datetime

import msgspec

from rootwise.records import IndexedMessage, Message, Passage, Rating, Role


class _Body(msgspec.Struct, array_like=True):
    """Fields are stored by position. A new one goes last, with a default."""

    id: str
    role: Role
    content: str
    at: datetime
    origin: str
    session_id: str | None
    name: str | None
    # As JSON, which has numbers that MessagePack lacks.
    metadata: str
    utc_offset: int
    seq: int
    passages: tuple[Passage, ...]
    vectors: bytes
    scope: str | None = None
    ratings: tuple[Rating, ...] = ()


_ENCODER, _DECODER = msgspec.msgpack.Encoder(), msgspec.msgpack.Decoder(_Body)


def pack(indexed: IndexedMessage) -> bytes:
    m, seq, passages, vectors, ratings = indexed
    metadata = json.dumps(m.metadata) if m.metadata else ""
    said = m.id, m.role, m.content, m.at, m.origin, m.session_id, m.name
    return _ENCODER.encode(_Body(*said, metadata, m.utc_offset, seq, passages, vectors, m.scope, ratings))


def unpack(body: bytes) -> IndexedMessage:
    b = _DECODER.decode(body)
    metadata = json.loads(b.metadata) if b.metadata else {}
    message = Message(b.id, b.role, b.content, b.at, b.origin, b.session_id, b.name, metadata, b.utc_offset, b.scope)
    return IndexedMessage(message, b.seq, b.passages, b.vectors, b.ratings)
