"""ChatGPT's export: each conversation is a tree of messages."""

import re
from collections.abc import Iterator
from typing import Any

from rootwise.importers.protocol import Fit, record_importer
from rootwise.importers.records import Entry, live_branch

# Markers that the app draws as citations.
_CITATION = re.compile("\ue200[^\ue201]{0,500}\ue201|[\ue200-\ue206]|【\\d+(?::\\d+)?†[^】]{0,200}】")


def fit(record: dict[str, Any]) -> Fit:
    return Fit.CERTAIN if "mapping" in record else Fit.NO


def read(record: dict[str, Any], where: str) -> Iterator[Entry]:
    session, at = record.get("conversation_id") or record.get("id"), record.get("create_time")
    for id_, node in live_branch(record["mapping"], record.get("current_node"), "parent"):
        if (message := node.get("message")) and _is_shown(message):
            at = message.get("create_time") or at
            texts = (_part_text(part) for part in message["content"].get("parts") or ())
            content = _CITATION.sub("", "\n".join(filter(None, texts)))
            yield Entry(
                "ChatGPT", where, session, {"id": id_, "role": message["author"]["role"], "content": content, "at": at}
            )


def _is_shown(message: dict[str, Any]) -> bool:
    return (
        message["author"]["role"] in ("user", "assistant")
        and (message.get("recipient") or "all") == "all"
        and message["content"].get("content_type", "text") in ("text", "multimodal_text")
        and not (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
    )


def _part_text(part: object) -> str:
    """Voice chats keep their transcript in a part of its own."""
    text = part.get("text") if isinstance(part, dict) else part
    return text if isinstance(text, str) else ""


IMPORTER = record_importer("ChatGPT", fit, read)
