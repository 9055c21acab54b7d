"""RootMem as an add-on: another system keeps the memories and the search, and gains root memories."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from rootwise.adapters import ForeignMemory, MemorySource
from rootwise.contract.messages import Incoming, Messages, parse_message, parse_query
from rootwise.contract.requests import Recall
from rootwise.contract.values import identifier, switch
from rootwise.errors import InputError
from rootwise.recall import compose
from rootwise.records import Message
from rootwise.results import Context, Receipt
from rootwise.service.assembly import Parts
from rootwise.service.batch import Batch
from rootwise.service.forget import drop_messages
from rootwise.text.dates import Time

_log = logging.getLogger("rootwise")
_STORED_AT_ONCE = 200
# Of a source that cannot confirm deletions: how many are searched for, and how many may go in one sync.
_SEARCHED_FOR, _FEW, _SUSPECT_SHARE = 10, 2, 0.25
# The tokens of a very short result, so that the search is asked for enough to fill a budget.
_SHORT_RESULT = 12


def results_wanted(budget: int) -> int:
    return min(1000, 10 + budget // _SHORT_RESULT)


class AddOn:
    """Made by `Memory.attach`. It never writes to the other system."""

    def __init__(self, source: MemorySource, parts: Callable[[], Parts]) -> None:
        if not all(hasattr(source, part) for part in ("name", "memories", "search")):
            raise InputError("attach takes a MemorySource, such as Mem0Source(mem0) from rootwise.adapters.")
        self._source, self._parts, self._config = source, parts, parts().retriever.config
        self._session = identifier(f"source:{source.name}", "The source's name")

    def sync(self, *, user_id: str, trust_deletions: bool = False) -> Receipt:
        """Carry over the system's additions, updates and deletions, and understand them.

        Args:
            user_id: The user, under the same id in both systems.
            trust_deletions: Whether to erase all that the system no longer lists, without checking.
        """
        parts, user_id, now = self._parts(), identifier(user_id, "user_id"), datetime.now(UTC)
        users = parts.intake.users
        # Ours are read first, so that what another sync adds meanwhile is never taken for a deletion.
        with users.database.read(user_id) as rows:
            ours = {stored.message.id: stored.message for stored in rows.session(self._session)}
        listed = list(self._source.memories(user_id))
        theirs = self._checked(listed)
        with users.database.read(user_id) as rows:
            for id_, stored in rows.messages_by_id(theirs.keys() - ours.keys()).items():
                if stored.message.session_id != self._session:
                    raise InputError(f"The id {id_!r} already belongs to a message from elsewhere.")
        gone = ours.keys() - theirs.keys()
        if not switch(trust_deletions, "trust_deletions"):
            missing = [ours[id_] for id_ in sorted(gone - {str(memory.id) for memory in listed})]
            gone -= self._still_there(missing, len(ours), user_id)
        removed = drop_messages(users, parts.intake.encoder, user_id, gone) if gone else []
        in_order = sorted(theirs.values(), key=lambda message: message.at or now)
        known: list[str] = []
        for start in range(0, len(in_order), _STORED_AT_ONCE):
            receipt = parts.intake.store(user_id, Batch(in_order[start:][:_STORED_AT_ONCE], self._session, None, now))
            known += receipt.known
            removed += receipt.removed
        derived = parts.deriver.catch_up(user_id) if ours else parts.deriver.finish(user_id)
        return replace(derived, message_ids=tuple(theirs), known=tuple(known), removed=tuple(removed))

    def _still_there(self, missing: Sequence[Message], synced: int, user_id: str) -> set[str]:
        """A store that is down, or that caps its lists, leaves out memories that nobody deleted."""
        if was_deleted := getattr(self._source, "was_deleted", None):
            if kept := {message.id for message in missing if not was_deleted(message.id, user_id)}:
                _log.warning("%s left %d memories off its list that it has not deleted.", self._source.name, len(kept))
            return kept
        sample = missing[:: len(missing) // _SEARCHED_FOR + 1]
        found = any(m.id == hit.id for m in sample for hit in self._source.search(m.content, user_id, _SEARCHED_FOR))
        if found or len(missing) > max(_FEW, _SUSPECT_SHARE * synced):
            doubt = "its search still finds some of them" if found else "it may be down, or may cap its lists"
            raise InputError(
                f"{self._source.name} no longer lists {len(missing):,} of {synced:,} memories, and {doubt}. Nothing "
                "was changed. If they were deleted, sync with trust_deletions=True."
            )
        return set()

    def search(self, query: Messages, *, user_id: str, budget: int = 1500, now: Time | None = None) -> Context:
        """The activated root memories, then the system's own results, within one budget and under its own ids.

        Args:
            query: A string, or the latest messages.
            user_id: The user, under the same id in both systems.
            budget: The most tokens in the context.
            now: The present time. Default: the clock's.
        """
        request = Recall(parse_query(query, self._config), user_id=user_id, budget=budget, now=now)
        at, wanted = request.present(), results_wanted(request.budget)
        found = self._checked(self._source.search(str(request.query), request.user_id, wanted))
        results = [Message(id_, m.role, m.content, m.at or at, m.origin, self._session) for id_, m in found.items()]
        return self._parts().retriever.recall(replace(request, now=at), partial(compose.ahead_of, results))

    def _checked(self, memories: Iterable[ForeignMemory]) -> dict[str, Incoming]:
        checked: dict[str, Incoming] = {}
        for memory in memories:
            if not isinstance(memory, ForeignMemory):
                raise InputError(f"A MemorySource must give ForeignMemory records, not {type(memory).__name__}.")
            id_ = identifier(memory.id, "A memory's id")
            try:
                fields = {"id": id_, "role": "user", "origin": "imported", "content": memory.text, "at": memory.at}
                message = parse_message(fields, self._config)
            except InputError as error:
                raise InputError(f"Memory {id_!r}: {error}") from None
            if message.content.strip() and checked.setdefault(id_, message).content != message.content:
                raise InputError(f"The id {id_!r} is on two different memories.")
        return checked
