"""Recognises messages that were added before, by their id or as the known prefix of a transcript."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from rootwise.contract.messages import Incoming
from rootwise.records import Arrival, fingerprint, id_key, session_key
from rootwise.store.queries import UserRows

# With no id, session or time, the same words count as a retry for this long, and as said anew afterwards.
_RETRY_WINDOW = timedelta(hours=1)
# So many known messages in a row are surely a transcript sent again.
_SURE_RUN = 3


@dataclass(frozen=True)
class Batch:
    """One call to `add`. `at` is the time that the caller gave, and `received` is the clock's."""

    messages: Sequence[Incoming]
    session_id: str | None
    at: datetime | None
    received: datetime
    metadata: dict[str, Any]
    utc_offset: int = 0

    @property
    def session_key(self) -> str:
        return session_key(self.session_id)


def digest(message: Incoming) -> str:
    return fingerprint(message.role, message.content)


def recognise(rows: UserRows, batch: Batch) -> dict[int, Arrival]:
    """The earlier arrival of each message in the batch that has one, by position."""
    keys = {index: id_key(message.id) for index, message in enumerate(batch.messages) if message.id}
    by_id = defaultdict(list)
    for arrival in rows.arrivals_with("id_key", keys.values()):
        by_id[arrival.id_key].append(arrival)
    known = {}
    for index, key in keys.items():
        for arrival in by_id[key]:
            # An earlier wording that was edited away is an edit when it returns, unless it was forgotten.
            if arrival.digest == digest(batch.messages[index]) and (arrival.forgotten or arrival is by_id[key][-1]):
                known[index] = arrival
    return known | _without_ids(rows, batch, {i: m for i, m in enumerate(batch.messages) if not m.id})


def _without_ids(rows: UserRows, batch: Batch, messages: dict[int, Incoming]) -> dict[int, Arrival]:
    seen = defaultdict(list)
    for arrival in rows.arrivals_with("digest", map(digest, messages.values())):
        if arrival.session_key == batch.session_key:
            seen[arrival.digest].append(arrival)
    known: dict[int, Arrival] = {}
    run: dict[int, Arrival] = {}
    after, broken = 0, False
    for index, message in messages.items():
        matches = [arrival for arrival in seen[digest(message)] if message.at in (None, arrival.at)]
        # System prompts change from turn to turn, so they stand outside the order of a transcript.
        if message.role == "system":
            known |= {index: matches[0]} if matches else {}
        elif not broken and (later := [arrival for arrival in matches if arrival.seq > after]):
            run[index], after = later[0], later[0].seq
        else:
            broken = True
    if run and _is_resend(rows, batch, run, seen[run[max(run)].digest], all_matched=not broken):
        known |= run
    return known


def _is_resend(
    rows: UserRows, batch: Batch, run: dict[int, Arrival], same_as_last: list[Arrival], all_matched: bool
) -> bool:
    """Whether a run of known messages is a transcript sent again, and not the same words said again."""
    lone = len(run) == 1 and all_matched
    if all(batch.messages[index].at for index in run):
        return True
    if all_matched and batch.at and (lone or batch.session_id is None):
        return any(arrival.at == batch.at for arrival in same_as_last)
    if batch.session_id is None:
        return not lone or batch.received - same_as_last[-1].at < _RETRY_WINDOW
    first, last = rows.session_ends(batch.session_key)
    starts_the_session = run[min(run)].seq - first <= min(run)
    return len(run) >= _SURE_RUN or starts_the_session or same_as_last[-1].seq == last
