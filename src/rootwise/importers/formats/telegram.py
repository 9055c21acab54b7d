"""Telegram Desktop's JSON export, of one chat or of all. One chat can be huge, so it is read a message at a time."""

from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from typing import Any

import ijson

from rootwise.errors import InputError
from rootwise.importers.files import File
from rootwise.importers.json_stream import broken, opening_paths, values_at
from rootwise.importers.protocol import Fit, file_importer
from rootwise.importers.records import Entry, Options, Record, Skipped, UnreadDate, speaker
from rootwise.text.dates import to_utc

_CHATS = ("", "chats.list.item.", "left_chats.list.item.")
_MESSAGES = tuple(f"{chat}messages.item" for chat in _CHATS)
_CHAT_IDS = tuple(f"{chat}id" for chat in _CHATS)


def fit(file: File) -> Fit:
    paths = opening_paths(file)
    one_chat = "messages.item.role" not in paths and {"messages.item.from", "messages.item.actor"} & paths
    return Fit.CERTAIN if one_chat or {"chats.list", "personal_information", "frequent_contacts"} & paths else Fit.NO


def read(file: File, options: Options) -> Iterator[Record]:
    for found in _messages(file):
        if isinstance(found, Skipped):
            yield found
            continue
        where, chat, message = found
        try:
            at = to_utc(message.get("date_unixtime") or message.get("date"), "its date")
        except InputError as error:
            yield UnreadDate(where, str(message.get("date_unixtime") or message.get("date")))
            yield Skipped(where, str(error))
            continue
        parts = message.get("text") if isinstance(message.get("text"), list) else [message.get("text") or ""]
        text = "".join(str(part.get("text", "") if isinstance(part, dict) else part) for part in parts or ())
        fields = speaker(_author(message), options) | {"content": text, "at": _on_own_clock(at, message.get("date"))}
        if "forwarded_from" in message:
            fields |= {"role": "other", "name": message["forwarded_from"]}
        if chat and "id" in message:
            fields["id"] = f"telegram-{chat}-{message['id']}"
        yield Entry("Telegram", where, f"telegram-{chat or 'chat'}-{at:%Y-%m-%d}", fields, _author(message))


def _on_own_clock(at: datetime, local: object) -> datetime:
    """A message has both an epoch and the time on the exporter's clock, which together give the offset."""
    try:
        return at.astimezone(timezone(timedelta(minutes=round((to_utc(local) - at) / timedelta(minutes=1)))))
    except ValueError:
        return at


def _author(message: dict[str, Any]) -> str:
    return str(message.get("from") or "Deleted account")


def _messages(file: File) -> Iterator[tuple[str, object, dict[str, Any]] | Skipped]:
    chat, number = None, 0
    try:
        for path, value in values_at(file, (*_CHAT_IDS, *_MESSAGES)):
            if path in _CHAT_IDS:
                chat = value
            elif isinstance(value, dict):
                number += 1
                if value.get("type", "message") == "message":
                    yield f"{file.name}, message {number}", chat, value
                elif value["type"] != "service":
                    yield Skipped(f"{file.name}, message {number}", f"it has the type {value['type']!r:.40}")
    except (ijson.JSONError, ValueError) as error:
        yield broken(f"{file.name}, from message {number + 1} on", error)


IMPORTER = file_importer("Telegram", fit, read)
