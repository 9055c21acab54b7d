"""Everything about a user as versioned JSON Lines, and back. Vectors are left out and computed again."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from pydantic import AwareDatetime, Field, TypeAdapter, ValidationError

from rootwise.engine.workspace import Workspace
from rootwise.errors import InputError
from rootwise.records import Arrival, Message, TreeNode
from rootwise.results import Receipt
from rootwise.store.queries import Head, new_epoch
from rootwise.text.safety import storable
from rootwise.tree.invariants import violations

FORMAT, VERSION = "rootwise", 2
_MESSAGE, _NODE, _ARRIVAL = TypeAdapter(Message), TypeAdapter(TreeNode), TypeAdapter(Arrival)
_MOMENT: TypeAdapter[Any] = TypeAdapter(AwareDatetime | None)
_BUNDLE: TypeAdapter[int] = TypeAdapter(Annotated[int, Field(ge=1, lt=2**31)])
_MINUTES_A_DAY = 24 * 60
# Some readers split lines at these, and terminals obey some. Lone surrogates cannot be written as UTF-8.
_ESCAPED = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def export(space: Workspace, user_id: str) -> list[str]:
    with space.database.read(user_id) as rows:
        head, waiting = rows.head() or Head("", ""), rows.pending_ids()
        pruned_at = _MOMENT.dump_python(head.pruned_at, mode="json")
        records = [
            {"type": FORMAT, "version": VERSION, "user_id": user_id, "pruned_at": pruned_at, "bundle": head.bundle}
        ]
        for stored in rows.messages_after():
            fields = _MESSAGE.dump_python(stored.message, mode="json", exclude={"metadata"})
            fields |= {"metadata": stored.message.metadata, "seq": stored.seq, "pending": stored.message.id in waiting}
            records.append({"type": "message", **fields})
        for node in rows.nodes_after():
            records.append({"type": "node", **_NODE.dump_python(node, mode="json", exclude={"vector", "cues"})})
        records += [{"type": "arrival", **_ARRIVAL.dump_python(arrival, mode="json")} for arrival in rows.arrivals()]
        records += [{"type": "veto", "digest": digest} for digest in sorted(rows.vetoes())]
    records.append({"type": "end", "records": len(records)})
    lines = (json.dumps(record, ensure_ascii=False) for record in records)
    return [_ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", line) + "\n" for line in lines]


@dataclass
class _Archive:
    pruned_at: Any = None
    bundle: int = 1
    messages: dict[int, Message] = field(default_factory=dict)
    pending: set[str] = field(default_factory=set)
    nodes: dict[str, TreeNode] = field(default_factory=dict)
    arrivals: dict[int, Arrival] = field(default_factory=dict)
    vetoes: set[str] = field(default_factory=set)

    def take(self, record: dict[str, Any]) -> None:
        kind = record["type"]
        if kind == "message":
            message = self.messages[int(record["seq"])] = _MESSAGE.validate_python(record)
            _MOMENT.validate_python(message.at)
            if abs(message.utc_offset) >= _MINUTES_A_DAY:
                raise ValueError("its utc_offset is a day or more")
            if storable(message.content) != message.content:
                raise ValueError("it holds a NUL or a lone surrogate")
            self.pending |= {message.id} if record["pending"] else set()
        elif kind == "node":
            node = self.nodes[record["id"]] = _NODE.validate_python(record)
            for moment in (
                node.valid_from,
                node.as_of,
                node.valid_to,
                node.expected_end,
                *(s.at for s in node.sources),
            ):
                _MOMENT.validate_python(moment)
        elif kind == "arrival":
            arrival = self.arrivals[record["seq"]] = _ARRIVAL.validate_python(record)
            _MOMENT.validate_python(arrival.at)
        elif kind == "veto":
            self.vetoes.add(str(record["digest"]))
        else:
            raise ValueError(f"unknown type {kind!r}")


def restore(space: Workspace, user_id: str, lines: Iterable[str | bytes] | str | bytes) -> Receipt:
    archive = _read(lines)
    encoded = space.encoder.messages(list(archive.messages.values()))
    stored = [replace(indexed, seq=seq) for seq, indexed in zip(archive.messages, encoded, strict=True)]
    roots = [node for node in archive.nodes.values() if node.level == "root_memory"]
    nodes = roots + space.encoder.nodes([node for node in archive.nodes.values() if node.level != "root_memory"])
    last_seq = max([0, *archive.messages, *archive.arrivals])
    with space.database.write(user_id) as rows:
        if space.head(rows):
            raise InputError(f"User {user_id!r} already has a memory. Restore under another id, or forget everything.")
        if last_seq:
            rows.insert_messages(stored)
            rows.mark_pending([indexed for indexed in stored if indexed.message.id in archive.pending])
            rows.insert_arrivals(archive.arrivals.values())
            rows.save_nodes(nodes, 1)
            rows.add_vetoes(archive.vetoes)
            head = Head(space.encoder.embedder.name, new_epoch(), space.reasoner.name, last_seq, 1, archive.pruned_at)
            rows.save_head(replace(head, bundle=archive.bundle))
    ids = tuple(message.id for message in archive.messages.values())
    return Receipt(message_ids=ids, created=tuple(archive.nodes), pending=len(archive.pending))


def _records(lines: Iterable[str | bytes] | str | bytes) -> Iterator[tuple[int, dict[str, Any]]]:
    if isinstance(lines, str | bytes):
        lines = lines.split("\n") if isinstance(lines, str) else lines.split(b"\n")
    if not isinstance(lines, Iterable):
        raise InputError(f"restore takes the lines of an export, not {type(lines).__name__}.")
    for number, line in enumerate(lines, 1):
        try:
            text = (line.decode() if isinstance(line, bytes) else line).lstrip("\ufeff")
            if text.strip():
                yield number, dict(json.loads(text))
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            hint = " Give its lines or the open file, not its path." * str(line).endswith(".jsonl")
            raise InputError(f"Line {number} of the export is not a JSON object: {error}.{hint}") from error


def _read(lines: Iterable[str | bytes] | str | bytes) -> _Archive:
    records = list(_records(lines))
    header = records[0][1] if records else {}
    if header.get("type") != FORMAT:
        raise InputError("This is not a rootwise export: its first line does not name the format.")
    if header.get("version") not in range(1, VERSION + 1):
        raise InputError(f"This export has version {header.get('version')}, from a newer rootwise. Upgrade to read it.")
    if records[-1][1] != {"type": "end", "records": len(records) - 1}:
        raise InputError("This export is incomplete: its last line is missing, or counts other lines than it has.")
    archive = _Archive()
    for number, record in records[:-1]:
        try:
            if record is header:
                archive.pruned_at = _MOMENT.validate_python(header["pruned_at"])
                archive.bundle = _BUNDLE.validate_python(header.get("bundle", 1))
            else:
                archive.take(record)
        except (KeyError, TypeError, ValueError) as error:
            first = error.errors()[0] if isinstance(error, ValidationError) else None
            cause = f"{'.'.join(map(str, first['loc']))} {first['msg']}" if first else repr(error)
            raise InputError(f"Line {number} of the export is not valid: {cause}.") from error
    by_id = {message.id: message for message in archive.messages.values()}
    if problem := next(violations(archive.nodes, by_id), None):
        raise InputError(f"This export is inconsistent. {problem}")
    return archive
