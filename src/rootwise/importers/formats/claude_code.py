"""Claude Code's log of a session. Its scope is the folder in which the session began."""

from collections.abc import Iterator
from typing import Any

from rootwise.importers.agent_logs import said
from rootwise.importers.files import File
from rootwise.importers.json_stream import objects, opening_paths
from rootwise.importers.protocol import Fit, file_importer, whole_or_skipped
from rootwise.importers.records import Entry, Options, Record, Skipped

# A side chain is a subagent's conversation, in which the main agent plays the user.
_NOT_SAID = ("isMeta", "isSidechain", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage")


def fit(file: File) -> Fit:
    paths = opening_paths(file)
    return Fit.CERTAIN if {"sessionId", "type", "uuid", "message.role"} <= paths or "leafUuid" in paths else Fit.NO


def read(file: File, _: Options) -> Iterator[Record]:
    scope = None
    for found in objects(file):
        if isinstance(found, Skipped):
            yield found
            continue
        where, record = found
        scope = scope or record.get("cwd")
        yield from whole_or_skipped(_message(record, where, scope), where)


def _message(record: dict[str, Any], where: str, scope: str | None) -> Iterator[Entry]:
    role = record.get("type")
    by_a_machine = (
        record.get("promptSource") == "system" or (record.get("origin") or {}).get("kind", "human") != "human"
    )
    if role in ("user", "assistant") and not by_a_machine and not any(map(record.get, _NOT_SAID)):
        text = said(role, record["message"]["content"])
        fields = {"id": record.get("uuid"), "role": role, "content": text, "at": record.get("timestamp")}
        yield Entry("Claude Code", where, record.get("sessionId"), fields, scope=scope)


IMPORTER = file_importer("Claude Code", fit, read)
