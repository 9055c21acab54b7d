"""ShareGPT conversations, which have no times."""

from collections.abc import Iterator
from typing import Any

from rootwise.importers.records import Entry, role_of
from rootwise.records import fingerprint


def fits(record: dict[str, Any]) -> bool:
    turns = record.get("conversations")
    return isinstance(turns, list) and all(isinstance(turn, dict) and "from" in turn for turn in turns[:1])


def read(record: dict[str, Any], where: str) -> Iterator[Entry]:
    turns = record["conversations"]
    session = record.get("id") or f"chat-{fingerprint(*(turn.get('value') for turn in turns[:3]))[:12]}"
    for turn in turns:
        yield Entry("ShareGPT", where, session, {"role": role_of(turn.get("from")), "content": turn.get("value")})
