"""OpenAI-style messages: one a record, or a conversation under `messages`. Gemini's API has `contents` of `parts`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from rootwise.importers import first_release
from rootwise.importers.protocol import Fit, record_importer
from rootwise.importers.records import FIRST_RELEASE, Entry, Misreading, Options, Record, Skipped, role_of
from rootwise.records import fingerprint

_TIME_KEYS = (*first_release.TIME_KEYS, "createdAt", "create_time", "created", "sent_at", "sentAt", "datetime", "ts")
_SESSION_KEYS = ("session_id", "conversation_id", "thread_id")


def fit(record: dict[str, Any]) -> Fit:
    return Fit.LIKELY if "role" in record or isinstance(_turns(record), list) else Fit.NO


def read(record: dict[str, Any], where: str, options: Options) -> Iterator[Record]:
    if "role" in record:
        yield from _message(record, {}, where, _first(record, _SESSION_KEYS), options)
        return
    turns = [turn for turn in _turns(record) if isinstance(turn, dict) and turn.get("role") != "system"]
    opening = fingerprint(*(turn.get("content", turn.get("parts")) for turn in turns[:2]))[:12]
    session = _first(record, (*_SESSION_KEYS, "id")) or f"chat-{opening}"
    for number, turn in enumerate(_turns(record), 1):
        place = f"{where}, message {number}"
        if isinstance(turn, dict):
            yield from _message(turn, record, place, session, options)
        else:
            yield Skipped(place, "not an object")


def _turns(record: dict[str, Any]) -> Any:
    return record.get("messages", record.get("contents"))


def _first(record: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((record[key] for key in keys if record.get(key) not in (None, "")), None)


def _message(
    turn: dict[str, Any], chat: dict[str, Any], where: str, session: Any, options: Options
) -> Iterator[Record]:
    message: dict[str, Any] = {key: turn[key] for key in ("content", "name", "origin") if key in turn}
    if "content" not in turn and isinstance(turn.get("parts"), list):
        message["content"] = [part for part in turn["parts"] if not (isinstance(part, dict) and part.get("thought"))]
    # Row numbers start again in every file, so as ids they would make one file's messages edits of another's.
    if isinstance(turn.get("id"), str) and not turn["id"].isdigit():
        message["id"] = turn["id"] or None
    message |= {"role": role_of(turn.get("role")), "at": _first(turn, _TIME_KEYS) or _first(chat, _TIME_KEYS)}
    # Group chats give every person the role `user`.
    author = str(turn["name"]) if message["role"] == "user" and turn.get("name") else None
    if author and options.me and not options.is_me(author):
        message |= {"role": "other", "origin": "other"}
    entry = Entry("OpenAI messages", where, session, message, author)
    yield entry
    earlier = _first(turn, first_release.TIME_KEYS) or _first(chat, first_release.TIME_KEYS)
    if earlier != message["at"]:
        yield Misreading(FIRST_RELEASE, replace(entry, message=message | {"at": earlier}))


IMPORTER = record_importer("OpenAI messages", fit, read)
