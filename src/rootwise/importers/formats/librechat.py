"""LibreChat's export of a conversation, as a list or as a tree."""

from collections.abc import Iterator
from typing import Any

from rootwise.importers.protocol import Fit, record_importer
from rootwise.importers.records import Entry, Options, live_branch

_PARENT = "parentMessageId"


def fit(record: dict[str, Any]) -> Fit:
    messages = record.get("messagesTree") or record.get("messages")
    first = messages[0] if isinstance(messages, list) and messages else None
    return Fit.CERTAIN if isinstance(first, dict) and "isCreatedByUser" in first else Fit.NO


def read(record: dict[str, Any], where: str, _: Options) -> Iterator[Entry]:
    messages = {message["messageId"]: message for message in _flat(record.get("messagesTree") or record["messages"])}
    if any(message.get(_PARENT) in messages for message in messages.values()):
        # The export does not say which branch was shown, so it is that of the latest message.
        messages = dict(live_branch(dict(sorted(messages.items(), key=lambda pair: _time(pair[1]))), None, _PARENT))
    for id_, message in messages.items():
        role = "user" if message["isCreatedByUser"] is True else "assistant"
        fields = {"id": id_, "role": role, "content": _text(message), "at": message.get("createdAt")}
        yield Entry("LibreChat", where, record.get("conversationId"), fields)


def _flat(messages: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for message in messages:
        yield message
        yield from _flat(message.get("children") or [])


def _time(message: dict[str, Any]) -> str:
    return str(message.get("createdAt") or "")


def _text(message: dict[str, Any]) -> object:
    texts = [part["text"] for part in message.get("content") or () if part and part.get("type") == "text"]
    return [text["value"] if isinstance(text, dict) else text for text in texts] or message.get("text")


IMPORTER = record_importer("LibreChat", fit, read)
