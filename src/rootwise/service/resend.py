"""Recognises the messages of a call that were added before.

A message is skipped only if its speaker already said those words in that session, and it is surely the same saying: it
has the same id or time, or lies in a resent stretch. A stretch before the call's last turn is resent if it repeats the
stored conversation message for message, and chance does not explain that. The last turn itself was said at the time of
the call, so it is resent only if that time fits.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from rootwise.contract.messages import Incoming
from rootwise.records import PEOPLE, Arrival, Role, fingerprint, id_key
from rootwise.service.batch import Batch, digest, generated_id, speaker
from rootwise.store.queries import UserRows

# A call that gives no time may be a retry for this long.
_RETRY_WINDOW = timedelta(hours=1)
# So many messages in a row are never the same by chance.
_LONG_STRETCH = 5
# A shorter id may be a counter, which starts again in each session.
_UNIQUE_ID_CHARS = 16
# Bounds on the work: how many sayings of the same words are tried, and how far back the latest turn is looked for.
_SAYINGS_TRIED, _TAIL = 100, 12


@dataclass(frozen=True)
class Recognised:
    """By position in the batch: each known message's earlier arrival, and the id that each given id is stored under.

    `session_end` is the `seq` of the session's last message, or 0.
    """

    known: dict[int, Arrival]
    ids: dict[int, str]
    session_end: int


@dataclass(frozen=True)
class _Stretch:
    """Messages in a row that repeat stored ones in a row. `end` is the place of the last among those compared."""

    end: int
    length: int
    first: Arrival
    last: Arrival

    @property
    def start(self) -> int:
        return self.end - self.length + 1

    @property
    def opens_the_session(self) -> bool:
        return self.start == 0 and not self.first.follows


def recognise(rows: UserRows, batch: Batch) -> Recognised:
    known, ids = _by_id(rows, batch)
    rest = {position: message for position, message in enumerate(batch.messages) if position not in known}
    sayings = defaultdict(list)
    for arrival in rows.arrivals_with("digest", map(digest, rest.values())):
        sayings[arrival.digest].append(arrival)
    same_words = {position: sayings[digest(message)] for position, message in rest.items()}
    session = _Session(rows, batch)
    known |= _by_own_time(batch, {p: own for p, own in same_words.items() if rest[p].at}, rows.user_id)
    known |= session.resent({p: own for p, own in same_words.items() if not rest[p].id and not rest[p].at})
    known |= _still_forgotten(batch, {p: own for p, own in same_words.items() if p not in known}, known)
    return Recognised(known, ids, session.end)


def _by_id(rows: UserRows, batch: Batch) -> tuple[dict[int, Arrival], dict[int, str]]:
    """An id that another session or scope has taken gets a suffix, so that neither message edits the other."""
    given = {position: message.id for position, message in enumerate(batch.messages) if message.id}
    suffix = f"~{fingerprint(batch.session_key)[:8]}"
    history = defaultdict(list)
    for arrival in rows.arrivals_with("id_key", [id_key(id_ + end) for id_ in given.values() for end in ("", suffix)]):
        history[arrival.id_key].append(arrival)
    known: dict[int, Arrival] = {}
    ids = {}
    taken = rows.messages_by_id(id_ for id_ in given.values() if history[id_key(id_)])
    for position, id_ in given.items():
        words, plain = digest(batch.messages[position]), history[id_key(id_)]
        anywhere = batch.session_id is None and batch.scope is None
        here = anywhere or any(arrival.session_key == batch.session_key for arrival in plain)
        copied = not batch.scope and len(id_) >= _UNIQUE_ID_CHARS and any(arrival.digest == words for arrival in plain)
        in_another_scope = id_ in taken and taken[id_].message.scope != batch.scope
        ids[position] = id_ if (not plain or here or copied) and not in_another_scope else id_ + suffix
        own = history[id_key(ids[position])]
        # An earlier wording that was edited away is an edit when it returns, unless it was forgotten.
        if same := [a for a in own if a.digest == words and (a.forgotten or a is own[-1])]:
            known[position] = same[-1]
    return known, ids


def _said_here(batch: Batch, message: Incoming, arrival: Arrival) -> bool:
    # Arrivals of format 0001 name no speaker.
    return arrival.session_key == batch.session_key and arrival.speaker in ("", speaker(message))


def _by_own_time(batch: Batch, same_words: Mapping[int, Sequence[Arrival]], user_id: str) -> dict[int, Arrival]:
    """A message that gives its own time is known by it. A file also knows what was added live, with no id."""
    known: dict[int, Arrival] = {}
    taken: set[int] = set()
    for position, arrivals in same_words.items():
        message = batch.messages[position]
        for arrival in arrivals:
            if batch.from_a_file:
                fits = abs((message.at or arrival.at) - arrival.at) < _RETRY_WINDOW and _had_no_id(arrival, user_id)
            else:
                fits = message.at == arrival.at and not message.id
            if fits and arrival.seq not in taken and _said_here(batch, message, arrival):
                known[position] = arrival
                taken.add(arrival.seq)
                break
    return known


def _had_no_id(arrival: Arrival, user_id: str) -> bool:
    return arrival.id_key == id_key(generated_id(user_id, arrival.seq, arrival.digest))


def _still_forgotten(
    batch: Batch, same_words: Mapping[int, Sequence[Arrival]], known: Mapping[int, Arrival]
) -> dict[int, Arrival]:
    """For forgotten words the doubt goes the other way: they come back only if they are surely said anew."""
    found: dict[int, Arrival] = {}
    answered: Arrival | None = None
    for position, message in enumerate(batch.messages):
        for arrival in same_words.get(position, ())[-_SAYINGS_TRIED:]:
            if arrival.forgotten and not _said_anew(batch, message, arrival):
                found[position] = arrival
        if message.role in PEOPLE:
            answered = found.get(position) or known.get(position)
        # Another wording of the reply to a forgotten turn would tell of it again.
        elif answered and answered.forgotten and position not in known and message.role != "system":
            found.setdefault(position, answered)
    return found


def _said_anew(batch: Batch, message: Incoming, forgotten: Arrival) -> bool:
    if batch.from_a_file:
        return message.at is not None and message.at - forgotten.at > _RETRY_WINDOW
    if time := message.at or batch.at:
        return time != forgotten.at
    late = batch.received - forgotten.at > _RETRY_WINDOW and batch.messages[-1] is message
    return bool(message.id) or late or not _said_here(batch, message, forgotten)


class _Session:
    """Compares a call with the conversation that its session holds."""

    def __init__(self, rows: UserRows, batch: Batch) -> None:
        self._batch = batch
        tail = rows.session_tail(batch.session_id, _TAIL)
        tail = [stored for stored in tail if stored.message.role != "system" and stored.message.scope == batch.scope]
        self.end = tail[-1].seq if tail else 0
        self._latest_turn = max((s.seq for s in tail if s.message.role in PEOPLE), default=tail[0].seq if tail else 0)

    def resent(self, same_words: Mapping[int, Sequence[Arrival]]) -> dict[int, Arrival]:
        messages = self._batch.messages
        here: dict[tuple[str, str], list[Arrival]] = {}
        sayings = {}
        for position, arrivals in same_words.items():
            message = messages[position]
            if (key := (digest(message), speaker(message))) not in here:
                here[key] = [arrival for arrival in arrivals if _said_here(self._batch, message, arrival)]
            sayings[position] = here[key]
        # System prompts change from turn to turn, so they stand outside the order of a transcript.
        known = {p: own[0] for p, own in sayings.items() if own and messages[p].role == "system"}
        order = [position for position in sayings if messages[position].role != "system"]
        roles = [messages[position].role for position in order]
        last_turn = max((place for place, role in enumerate(roles) if role in PEOPLE), default=0)
        judged = [
            (stretch, self._old_messages(stretch, last_turn, roles))
            for stretch in _stretches([sayings[position][-_SAYINGS_TRIED:] for position in order])
        ]
        if sure := [(stretch, count) for stretch, count in judged if count]:
            stretch, count = max(sure, key=lambda pair: (pair[0].last.seq, pair[0].length, -pair[1]))
            known |= _paired(order[:count], sayings, stretch.last.seq)
        return known

    def _old_messages(self, stretch: _Stretch, last_turn: int, roles: Sequence[Role]) -> int:
        """How many of the call's first messages the stretch shows to be old."""
        if stretch.start > last_turn:
            return 0
        if stretch.end < last_turn:
            return stretch.end + 1 if self._is_history(stretch, roles[stretch.start : stretch.end + 1]) else 0
        if self._is_retry(stretch, has_history=stretch.start < last_turn, adds_a_reply=stretch.end < len(roles) - 1):
            return stretch.end + 1
        return last_turn if stretch.length >= _LONG_STRETCH else 0

    def _is_history(self, stretch: _Stretch, roles: Sequence[Role]) -> bool:
        """Whether a stretch in front of a new turn is the conversation so far, and not the same words by chance."""
        recent, latest, to_the_end = self._standing(stretch)
        if stretch.length == 1:
            return (stretch.opens_the_session and latest) or (stretch.start == 0 and to_the_end and recent)
        # The user went back and changed a turn, or another conversation with no session came between.
        branches = recent or (stretch.opens_the_session and self._batch.session_id is not None and not self._batch.at)
        return latest or stretch.length >= _LONG_STRETCH or (branches and "assistant" in roles)

    def _is_retry(self, stretch: _Stretch, *, has_history: bool, adds_a_reply: bool) -> bool:
        """Whether the call's last turn is one that is stored, sent again or with its reply."""
        batch, opens = self._batch, stretch.opens_the_session
        recent, latest, to_the_end = self._standing(stretch)
        if batch.at == stretch.last.at:
            return latest or not adds_a_reply
        if batch.at:
            return recent and latest and (has_history or (adds_a_reply and to_the_end))
        if has_history:
            return latest or opens or stretch.length >= _LONG_STRETCH
        whole_session = opens and to_the_end and stretch.length > 1 and batch.session_id is not None
        regenerated = opens and latest and adds_a_reply
        return whole_session or (stretch.start == 0 and recent and (to_the_end or regenerated))

    def _standing(self, stretch: _Stretch) -> tuple[bool, bool, bool]:
        """Whether it was said within the hour, reaches the session's latest turn, and reaches its very end."""
        recent = abs((self._batch.at or self._batch.received) - stretch.last.at) < _RETRY_WINDOW
        return recent, stretch.last.seq >= self._latest_turn, stretch.last.seq >= self.end


def _stretches(sayings: Sequence[Sequence[Arrival]]) -> Iterator[_Stretch]:
    """Every stretch that cannot be made longer, given the earlier sayings of each message in turn."""
    growing: dict[int, _Stretch] = {}
    for place, arrivals in enumerate(sayings):
        grown = {}
        for arrival in arrivals:
            before = growing.get(arrival.follows or 0)
            length, first = (before.length + 1, before.first) if before else (1, arrival)
            grown[arrival.seq] = _Stretch(place, length, first, arrival)
        continued = {arrival.follows for arrival in arrivals}
        yield from (stretch for seq, stretch in growing.items() if seq not in continued)
        growing = grown
    yield from growing.values()


def _paired(positions: Sequence[int], sayings: Mapping[int, Sequence[Arrival]], up_to_seq: int) -> dict[int, Arrival]:
    """Each old message with an arrival of its own, from the last back. What has none, such as a summary, is new."""
    unused: dict[int, list[Arrival]] = {}
    paired = {}
    for position in reversed(positions):
        if own := sayings[position]:
            if own[0].seq not in unused:
                unused[own[0].seq] = [arrival for arrival in own if arrival.seq <= up_to_seq]
            if unused[own[0].seq]:
                paired[position] = unused[own[0].seq].pop()
    return paired
