"""How a node is stored and exported: its fields by name, under a format number.

Adding a field with a default needs no new format. Any other change to `nodes.py` needs the next number, and a step in
`_UPGRADES` from the one before. `tests/test_formats.py` pins the fields of the present format.
"""

from collections.abc import Callable
from typing import Any

import msgspec

from rootwise.nodes import SOMEONE_ELSE, THE_USER, AnyNode

FORMAT = 2
Fields = dict[str, Any]
_IMPORTANCE_SHOWN_IN_FORMAT_1 = 0.4
_VECTORS = ("vector", "router_vectors")
_ENCODER = msgspec.msgpack.Encoder()
_DECODER = msgspec.msgpack.Decoder(tuple[int, AnyNode])


def _from_format_1(fields: Fields) -> Fields:
    """Format 1 had one record for all levels. The fields that a level does not use are passed over on reading."""
    return fields | {
        "unconsolidated": fields.get("fresh", True),
        "needs_rewording": fields.get("stale", False),
        "subject": SOMEONE_ELSE if fields.get("about_other") else THE_USER,
        "worth_showing": fields.get("importance", 0.5) >= _IMPORTANCE_SHOWN_IN_FORMAT_1
        or fields.get("attribute") != "none",
        "router_vectors": fields.get("cues", b""),
    }


_UPGRADES: dict[int, Callable[[Fields], Fields]] = {1: _from_format_1}


def from_fields(format_number: int, fields: Fields) -> AnyNode:
    """Read a node of any format so far. Raises `ValueError` if a field is missing or wrong."""
    for number in range(format_number, FORMAT):
        fields = _UPGRADES[number](fields)
    node: AnyNode = msgspec.convert(fields, AnyNode)
    return node


def to_fields(node: AnyNode) -> Fields:
    """The node as JSON values, without its vectors."""
    return {name: value for name, value in msgspec.to_builtins(node).items() if name not in _VECTORS}


def pack(node: AnyNode) -> bytes:
    return _ENCODER.encode((FORMAT, node))


def unpack(body: bytes) -> AnyNode:
    """A store's migration brings all its nodes to the present format, so no other is read here."""
    format_number, node = _DECODER.decode(body)
    if format_number != FORMAT:
        raise ValueError(f"a node has format {format_number}, and not {FORMAT}")
    return node
