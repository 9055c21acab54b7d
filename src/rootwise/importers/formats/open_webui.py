"""Open WebUI's export, bare or wrapped in `chat`."""

import re
from collections.abc import Iterator
from typing import Any

from rootwise.importers.protocol import Fit, record_importer
from rootwise.importers.records import Entry, Options, live_branch

_FOLDED = re.compile(r'<details type="(?:reasoning|tool_calls)".*?</details>\s*', re.DOTALL)


def fit(record: dict[str, Any]) -> Fit:
    chat = record.get("chat", record)
    return Fit.CERTAIN if isinstance(chat, dict) and isinstance(chat.get("history"), dict) else Fit.NO


def read(record: dict[str, Any], where: str, _: Options) -> Iterator[Entry]:
    chat = record.get("chat", record)
    session, at = record.get("id") or chat.get("id"), chat.get("timestamp") or record.get("created_at")
    for id_, message in live_branch(chat["history"]["messages"], chat["history"].get("currentId"), "parentId"):
        session, at, content = session or id_, message.get("timestamp") or at, message.get("content")
        content = _FOLDED.sub("", content) if isinstance(content, str) else content
        content = content or _output(message)
        yield Entry(
            "Open WebUI", where, session, {"id": id_, "role": message.get("role"), "content": content, "at": at}
        )


def _output(message: dict[str, Any]) -> list[Any]:
    """From version 0.10 a reply's text lies among its reasoning and its tool calls."""
    return [part for item in message.get("output") or () if item.get("type") == "message" for part in item["content"]]


IMPORTER = record_importer("Open WebUI", fit, read)
