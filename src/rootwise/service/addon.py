"""RootMem as an add-on: another system keeps the memories and the search, and gains root memories."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from rootwise.adapters import ForeignMemory, MemorySource
from rootwise.contract.messages import Incoming, Messages, parse_message, parse_query
from rootwise.contract.requests import Recall
from rootwise.contract.values import identifier
from rootwise.errors import InputError
from rootwise.recall import compose
from rootwise.records import Message
from rootwise.results import Context, Receipt
from rootwise.runtime.derive import Deriver
from rootwise.service.add import Intake
from rootwise.service.forget import drop_messages
from rootwise.service.recall import Retriever
from rootwise.service.resend import Batch
from rootwise.text.dates import Time

_STORED_AT_ONCE = 200
# The tokens of a very short result, so that the search is asked for enough to fill a budget.
_SHORT_RESULT = 12


def results_wanted(budget: int) -> int:
    return min(1000, 10 + budget // _SHORT_RESULT)


class AddOn:
    """Made by `Memory.attach`. It never writes to the other system."""

    def __init__(self, source: MemorySource, intake: Intake, deriver: Deriver, retriever: Retriever) -> None:
        if not all(hasattr(source, part) for part in ("name", "memories", "search")):
            raise InputError("attach takes a MemorySource, such as Mem0Source(mem0) from rootwise.adapters.")
        self._source, self._config = source, retriever.config
        self._intake, self._deriver, self._retriever = intake, deriver, retriever
        self._session = identifier(f"source:{source.name}", "The source's name")

    def sync(self, *, user_id: str) -> Receipt:
        """Carry over the system's additions, updates and deletions, and understand them.

        Args:
            user_id: The user, under the same id in both systems.
        """
        users, user_id, now = self._intake.users, identifier(user_id, "user_id"), datetime.now(UTC)
        # The whole list is read and checked first, so that a failure halfway is never taken for deletions.
        theirs = self._checked(self._source.memories(user_id))
        with users.database.read(user_id) as rows:
            ours = {stored.message.id for stored in rows.session(self._session)}
            if taken := rows.messages_by_id(theirs.keys() - ours):
                raise InputError(f"The id {min(taken)!r} already belongs to a message from elsewhere.")
        removed = drop_messages(users, self._intake.encoder, user_id, gone) if (gone := ours - theirs.keys()) else []
        listed = sorted(theirs.values(), key=lambda message: message.at or now)
        known: list[str] = []
        for start in range(0, len(listed), _STORED_AT_ONCE):
            stored = self._intake.store(
                user_id, Batch(listed[start : start + _STORED_AT_ONCE], self._session, None, now, {})
            )
            known += stored.known
            removed += stored.removed
        derived = self._deriver.catch_up(user_id) if ours else self._deriver.finish(user_id)
        return replace(derived, message_ids=tuple(theirs), known=tuple(known), removed=tuple(removed))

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
        return self._retriever.recall(replace(request, now=at), partial(compose.ahead_of, results))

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
