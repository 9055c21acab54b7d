"""Codex's log of a session, which it calls a rollout. Its scope is the folder in which the session began."""

from collections.abc import Iterator
from typing import Any

from rootwise.importers.agent_logs import said
from rootwise.importers.files import File
from rootwise.importers.json_stream import objects, opening_paths
from rootwise.importers.protocol import Fit, file_importer, whole_or_skipped
from rootwise.importers.records import Entry, LeftOut, Options, Record, Skipped


def fit(file: File) -> Fit:
    is_rollout = {"timestamp", "type", "payload"} <= opening_paths(file) and '"session_meta"' in file.start
    return Fit.CERTAIN if is_rollout else Fit.NO


def read(file: File, _: Options) -> Iterator[Record]:
    session: dict[str, Any] = {}
    for found in objects(file):
        if isinstance(found, Skipped):
            yield found
            continue
        where, record = found
        if record.get("type") == "session_meta" and not session and isinstance(record.get("payload"), dict):
            session = record["payload"]
            if isinstance(session.get("source"), dict) and "subagent" in session["source"]:
                yield LeftOut("the log of a Codex subagent, whose prompts the main agent wrote")
                return
        elif record.get("type") == "response_item":
            yield from whole_or_skipped(_message(record, where, session), where)


def _message(record: dict[str, Any], where: str, session: dict[str, Any]) -> Iterator[Entry]:
    item = record["payload"]
    if item.get("type") == "message" and item["role"] in ("user", "assistant"):
        fields = {"role": item["role"], "content": said(item["role"], item["content"]), "at": record.get("timestamp")}
        yield Entry("Codex", where, session.get("id"), fields, scope=session.get("cwd"))


IMPORTER = file_importer("Codex", fit, read)
