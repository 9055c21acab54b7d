"""Mem0's memories. They are not the user's own words, and their origin says so."""

from collections.abc import Iterator
from typing import Any

from rootwise.importers.protocol import Fit, record_importer
from rootwise.importers.records import Entry, Misreading, Options, Record, Skipped


def fit(record: dict[str, Any]) -> Fit:
    # What was stored with no inference also has a role, as a chat message does.
    if "memory" in record and "role" in record and "content" not in record:
        return Fit.CLEAR
    return Fit.POSSIBLE if "memory" in record else Fit.NO


def read(record: dict[str, Any], where: str, options: Options) -> Iterator[Record]:
    at = record.get("updated_at") or record.get("created_at")
    message = {"id": record.get("id"), "role": "user", "origin": "imported", "content": record["memory"], "at": at}
    if record.get("role") == "assistant":
        message |= {"role": "assistant", "origin": "assistant"}
    owner = str(record["user_id"]) if record.get("user_id") else None
    entry = Entry("Mem0", where, None, message, owner)
    if owner and options.me and not options.is_me(owner):
        yield Skipped(where, f"it is a memory of {owner!r:.60}", "Mem0", owner)
        yield Misreading(f"me={owner}", entry)
    else:
        yield entry


IMPORTER = record_importer("Mem0", fit, read)
