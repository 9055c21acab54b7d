"""Everything about a user as versioned JSON Lines, and back. Vectors of text are left out and computed again."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import chain
from typing import Annotated, Any

import msgspec

from rootwise.contract.json_shape import check_shape
from rootwise.contract.requests import Export, Restore
from rootwise.contract.values import json_object
from rootwise.errors import InputError
from rootwise.models.encoder import DIMENSIONS
from rootwise.nodes import AnyNode, Instant
from rootwise.records import Arrival, Message, Rating
from rootwise.results import Receipt
from rootwise.service.add import Intake
from rootwise.store import node_format
from rootwise.store.database import Database
from rootwise.store.queries import UserState
from rootwise.text.safety import storable
from rootwise.tree.invariants import violations

NAME, VERSION = "rootwise", 2
# For each version of an export, the format of its nodes. A new node format needs a new version.
_NODE_FORMATS = {1: 1, 2: 2}
_Count = Annotated[int, msgspec.Meta(ge=1, lt=2**31)]
_MOST_VALUES = 1_000_000
_TIMES = ("at", "as_of", "valid_from", "valid_to", "expected_end", "period", "pruned_at")
_KEYS = ("id", "key", "digest", "speaker")
_SURROGATE = re.compile("[\ud800-\udfff]")
_MINUTES_A_DAY = 24 * 60
# Some readers split lines at these, and terminals obey some. Lone surrogates cannot be written as UTF-8.
_ESCAPED = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def export(request: Export, database: Database) -> list[str]:
    with database.read(request.user_id) as rows:
        state, waiting = rows.state() or UserState("", ""), rows.pending_seqs()
        header = {"type": NAME, "version": VERSION, "user_id": request.user_id}
        records = [header | {"pruned_at": msgspec.to_builtins(state.pruned_at), "bundle": state.bundle}]
        for message, seq, _, _, ratings in rows.messages_after():
            records.append({"type": "message", **msgspec.to_builtins(message), "seq": seq, "pending": seq in waiting})
            records += [{"type": "rating", "seq": seq, **msgspec.to_builtins(r._asdict())} for r in ratings]
        records += [{"type": "node", **node_format.to_fields(node)} for node in rows.nodes_after()]
        records += [{"type": "arrival", **msgspec.to_builtins(arrival)} for arrival in rows.arrivals()]
        records += [{"type": "veto", "digest": digest} for digest in sorted(rows.vetoes())]
    records.append({"type": "end", "records": len(records)})
    lines = (json.dumps(record, ensure_ascii=False) for record in records)
    return [_ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", line) + "\n" for line in lines]


@dataclass
class _Archive:
    node_format: int
    pruned_at: datetime | None = None
    bundle: int = 1
    messages: dict[int, Message] = field(default_factory=dict)
    pending: set[int] = field(default_factory=set)
    nodes: dict[str, AnyNode] = field(default_factory=dict)
    arrivals: dict[int, Arrival] = field(default_factory=dict)
    ratings: dict[int, tuple[Rating, ...]] = field(default_factory=dict)
    vetoes: set[str] = field(default_factory=set)

    def take_header(self, record: dict[str, Any]) -> None:
        _check_values(record)
        self.pruned_at = msgspec.convert(record["pruned_at"], Instant | None)
        self.bundle = msgspec.convert(record.get("bundle", 1), _Count)

    def take(self, record: dict[str, Any]) -> None:
        kind = record["type"]
        _check_values(record)
        if kind == "message":
            seq = msgspec.convert(record["seq"], _Count)
            self.messages[seq] = _message(record)
            if record["pending"]:
                self.pending.add(seq)
        elif kind == "node":
            node = node_format.from_fields(self.node_format, record)
            self.nodes[node.id] = node
        elif kind == "arrival":
            msgspec.convert(record["at"], Instant)
            self.arrivals[msgspec.convert(record["seq"], _Count)] = msgspec.convert(record, Arrival)
        elif kind == "rating":
            seq, rating = record["seq"], msgspec.convert([record[name] for name in Rating._fields], Rating)
            if len(rating.request) != 2 * DIMENSIONS or not 0 <= rating.start < rating.end <= len(
                self.messages[seq].content
            ):
                raise ValueError("the rating has the wrong size, or lies outside its message")
            self.ratings[seq] = (*self.ratings.get(seq, ()), rating)
        elif kind == "veto":
            self.vetoes.add(str(record["digest"]))
        else:
            raise ValueError(f"unknown type {kind!r}")


def _check_values(value: object, name: str = "") -> None:
    """Refuses what has the right type and still cannot be stored."""
    if isinstance(value, dict | list) and name != "metadata":
        for own_name, own in value.items() if isinstance(value, dict) else ((name, own) for own in value):
            _check_values(own, own_name)
    elif isinstance(value, str) and name in _TIMES:
        # A plan may reach a little past the years that a message may have.
        if not "0100" <= value[:4] <= "9900":
            raise ValueError(f"its {name} is out of range")
    elif isinstance(value, str) and (_SURROGATE.search(value) or (name.endswith(_KEYS) and "\0" in value)):
        raise ValueError(f"its {name} holds a NUL or a lone surrogate")
    elif (name == "id" and value == "") or (name == "follows" and isinstance(value, int) and not 0 <= value < 2**31):
        raise ValueError(f"its {name} is out of range")


def _message(record: dict[str, Any]) -> Message:
    message = msgspec.convert(record, Message)
    if abs(message.utc_offset) >= _MINUTES_A_DAY:
        raise ValueError("its utc_offset is a day or more")
    if storable(message.content) != message.content:
        raise ValueError("it holds a NUL or a lone surrogate")
    at = msgspec.convert(record["at"], Instant)
    return replace(message, at=at, metadata=json_object(message.metadata, "its metadata"))


def restore(request: Restore, intake: Intake) -> Receipt:
    archive, user_id = _read(request.lines), request.user_id
    encoded = intake.encoder.messages(list(archive.messages.values()))
    stored = [
        indexed._replace(seq=seq, ratings=archive.ratings.get(seq, ()))
        for seq, indexed in zip(archive.messages, encoded, strict=True)
    ]
    nodes = intake.encoder.nodes(list(archive.nodes.values()))
    with intake.users.write(user_id) as write:
        if write.before:
            raise InputError(f"User {user_id!r} already has a memory. Restore under another id, or forget everything.")
        if last_seq := max([0, *archive.messages, *archive.arrivals]):
            write.append(stored)
            write.rows.mark_pending([indexed for indexed in stored if indexed.seq in archive.pending])
            write.rows.insert_arrivals(archive.arrivals.values())
            write.rows.save_nodes(nodes, 1)
            write.rows.add_vetoes(archive.vetoes)
            write.update(last_seq=last_seq, tree_version=1, reasoner=intake.reasoner_name)
            write.update(pruned_at=archive.pruned_at, bundle=archive.bundle)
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
                check_shape(text.encode(errors="replace"), _MOST_VALUES, wrappers=1)
                yield number, dict(json.loads(text))
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            hint = " Give its lines or the open file, not its path." if str(line).endswith(".jsonl") else ""
            raise InputError(f"Line {number} of the export is not a JSON object: {error}.{hint}") from error


def _read(lines: Iterable[str | bytes] | str | bytes) -> _Archive:
    records = _records(lines)
    first, header = next(records, (0, {}))
    if header.get("type") != NAME:
        raise InputError("This is not a rootwise export: its first line does not name the format.")
    if header.get("version") not in list(_NODE_FORMATS):
        raise InputError(
            f"This export has version {header.get('version')!r:.20}, from a newer rootwise. Upgrade to read it.",
            code="newer_format",
        )
    archive, complete = _Archive(_NODE_FORMATS[header["version"]]), False
    for count, (number, record) in enumerate(chain([(first, header)], records)):
        if record.get("type") == "end":
            complete = record.get("records") == count and next(records, None) is None
            break
        try:
            archive.take_header(record) if record is header else archive.take(record)
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
            raise InputError(f"Line {number} of the export is not valid: {cause}.") from error
    if not complete:
        raise InputError("This export is incomplete: its last line is missing, or counts other lines than it has.")
    by_id = {message.id: message for message in archive.messages.values()}
    if len(by_id) < len(archive.messages):
        raise InputError("This export is inconsistent. Two messages have one id.")
    if problem := next(violations(archive.nodes, by_id), None):
        raise InputError(f"This export is inconsistent. {problem}")
    return archive
