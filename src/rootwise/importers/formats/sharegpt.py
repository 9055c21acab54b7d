"""ShareGPT conversations, which have no times."""

from collections.abc import Iterator
from typing import Any

from rootwise.importers.protocol import Fit, record_importer
from rootwise.importers.records import Entry, Options, role_of
from rootwise.records import fingerprint


def fit(record: dict[str, Any]) -> Fit:
    turns = record.get("conversations")
    return (
        Fit.CLEAR
        if isinstance(turns, list) and all(isinstance(turn, dict) and "from" in turn for turn in turns[:1])
        else Fit.NO
    )


def read(record: dict[str, Any], where: str, _: Options) -> Iterator[Entry]:
    turns = record["conversations"]
    session = record.get("id") or f"chat-{fingerprint(*(turn.get('value') for turn in turns[:3]))[:12]}"
    for turn in turns:
        yield Entry("ShareGPT", where, session, {"role": role_of(turn.get("from")), "content": turn.get("value")})


IMPORTER = record_importer("ShareGPT", fit, read)
