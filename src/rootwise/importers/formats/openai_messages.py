"""OpenAI-style messages: one a record, or a conversation under `messages`."""

from collections.abc import Iterator
from typing import Any

from rootwise.importers.protocol import Fit, record_importer
from rootwise.importers.records import Entry, Record, Skipped, role_of
from rootwise.records import fingerprint

_TIME_KEYS = ("at", "timestamp", "created_at", "time", "date")
_SESSION_KEYS = ("session_id", "conversation_id", "thread_id")


def fit(record: dict[str, Any]) -> Fit:
    return Fit.LIKELY if "role" in record or isinstance(record.get("messages"), list) else Fit.NO


def read(record: dict[str, Any], where: str) -> Iterator[Record]:
    if "role" in record:
        yield _entry(record, where, _first(record, _SESSION_KEYS), None)
        return
    turns = [turn for turn in record["messages"] if isinstance(turn, dict) and turn.get("role") != "system"]
    opening = fingerprint(*(turn.get("content") for turn in turns[:2]))[:12]
    session = _first(record, (*_SESSION_KEYS, "id")) or f"chat-{opening}"
    for number, turn in enumerate(record["messages"], 1):
        place = f"{where}, message {number}"
        yield (
            _entry(turn, place, session, _first(record, _TIME_KEYS))
            if isinstance(turn, dict)
            else Skipped(place, "not an object")
        )


def _first(record: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((record[key] for key in keys if record.get(key) not in (None, "")), None)


def _entry(turn: dict[str, Any], where: str, session: Any, at: object) -> Entry:
    message: dict[str, Any] = {key: turn[key] for key in ("content", "name", "origin") if key in turn}
    # Row numbers start again in every file, so as ids they would make one file's messages edits of another's.
    if isinstance(turn.get("id"), str) and not turn["id"].isdigit():
        message["id"] = turn["id"] or None
    return Entry(
        "OpenAI messages",
        where,
        session,
        message | {"role": role_of(turn.get("role")), "at": _first(turn, _TIME_KEYS) or at},
    )


IMPORTER = record_importer("OpenAI messages", fit, read)
