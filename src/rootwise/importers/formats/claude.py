"""Claude's export. Thinking and tool blocks are left out."""

from collections.abc import Iterator
from typing import Any

from rootwise.importers.protocol import Fit, record_importer
from rootwise.importers.records import Entry, Options, live_branch, role_of

_PARENT = "parent_message_uuid"


def fit(record: dict[str, Any]) -> Fit:
    return Fit.CERTAIN if "chat_messages" in record else Fit.NO


def read(record: dict[str, Any], where: str, _: Options) -> Iterator[Entry]:
    messages = record["chat_messages"]
    if any(message.get(_PARENT) for message in messages):
        by_id = {message["uuid"]: message for message in messages}
        messages = list(dict(live_branch(by_id, record.get("current_leaf_message_uuid"), _PARENT)).values())
    for message in messages:
        fields = {
            "id": message.get("uuid"),
            "role": role_of(message.get("sender")),
            "content": message.get("content") or message.get("text"),
            "at": message.get("created_at") or record.get("created_at"),
        }
        yield Entry("Claude", where, record.get("uuid"), fields)


IMPORTER = record_importer("Claude", fit, read)
