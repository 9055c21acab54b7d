"""Mem0's memories. They are not the user's own words, and their origin says so."""

from collections.abc import Iterator
from typing import Any

from rootwise.importers.protocol import Fit, record_importer
from rootwise.importers.records import Entry


def fit(record: dict[str, Any]) -> Fit:
    return Fit.POSSIBLE if "memory" in record else Fit.NO


def read(record: dict[str, Any], where: str) -> Iterator[Entry]:
    at = record.get("updated_at") or record.get("created_at")
    message = {"id": record.get("id"), "role": "user", "origin": "imported", "content": record["memory"], "at": at}
    yield Entry("Mem0", where, None, message)


IMPORTER = record_importer("Mem0", fit, read)
