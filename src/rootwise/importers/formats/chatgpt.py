"""ChatGPT's export: each conversation is a tree of messages."""

import re
from collections.abc import Iterator
from typing import Any

from rootwise.importers.protocol import Fit, record_importer
from rootwise.importers.records import Entry, Options, Record, Skipped, live_branch
from rootwise.records import fingerprint

# Markers that the app draws as citations.
_CITATION = re.compile("\ue200[^\ue201]{0,500}\ue201|[\ue200-\ue206]|【\\d+(?::\\d+)?†[^】]{0,200}】")


def fit(record: dict[str, Any]) -> Fit:
    return Fit.CERTAIN if "mapping" in record else Fit.NO


def read(record: dict[str, Any], where: str, _: Options) -> Iterator[Record]:
    if record.get("is_do_not_remember"):
        yield Skipped(where, "ChatGPT was told not to remember this conversation")
        return
    session, at = record.get("conversation_id") or record.get("id"), record.get("create_time")
    for id_, node in live_branch(record["mapping"], record.get("current_node"), "parent"):
        if not (message := node.get("message")):
            continue
        for text in filter(None, _custom_instructions(message)):
            fields = {"id": f"chatgpt-{fingerprint(text)[:16]}", "role": "user", "content": text, "at": at}
            yield Entry("ChatGPT", where, "chatgpt-custom-instructions", fields, copied=True)
        if _is_shown(message):
            at = message.get("create_time") or at
            texts = (_part_text(part) for part in message["content"].get("parts") or ())
            content = _CITATION.sub("", "\n".join(filter(None, texts)))
            yield Entry(
                "ChatGPT", where, session, {"id": id_, "role": message["author"]["role"], "content": content, "at": at}
            )


def _custom_instructions(message: dict[str, Any]) -> list[str | None]:
    """What the user wrote about themselves, and about how to answer."""
    if own := (message.get("metadata") or {}).get("user_context_message_data"):
        return [own.get("about_user_message"), own.get("about_model_message")]
    texts = [(message.get("content") or {}).get(key) or "" for key in ("user_profile", "user_instructions")]
    # ChatGPT puts its own words to the model first, and the user's in a code block.
    return [text.partition("```")[2].rpartition("```")[0] or text for text in texts]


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
