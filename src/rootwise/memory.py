"""The facade: checks arguments, and hands each call to the engine."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack

from rootwise.adapters import MemorySource
from rootwise.config import Config
from rootwise.embedding import Embedder
from rootwise.engine import amend, archive, erase, inspection, upkeep
from rootwise.engine.addon import AddOn
from rootwise.engine.arguments import (
    Narrowing,
    choice,
    identifier,
    json_object,
    moment,
    optional_identifier,
    scope,
    whole_number,
)
from rootwise.engine.assembly import assemble, open_broker
from rootwise.engine.background import Background
from rootwise.engine.derive import Deriver
from rootwise.engine.importing import import_path
from rootwise.engine.intake import take_in
from rootwise.engine.keys import Keys
from rootwise.engine.parsing import Messages, parse_correction, parse_messages, parse_query
from rootwise.engine.resend import Batch
from rootwise.engine.retrieve import Retriever
from rootwise.errors import InputError
from rootwise.importers.records import Options
from rootwise.records import Level, Message
from rootwise.results import Answer, Context, Explanation, ImportReport, Node, Progress, Receipt, Status
from rootwise.store.database import Database, Location
from rootwise.text.dates import Time, utc_offset

if TYPE_CHECKING:
    from rootwise.engine.broker import Broker


class Memory:
    """Long-term memory for any number of users. One instance is safe to share across threads.

    `db` is a postgresql:// URL or the path of a SQLite file, by default in the user's data folder. `llm` is a name
    such as `"openai:MODEL"`, or a pydantic-ai model. Without one, the local reasoner makes every judgement. With a
    redis:// `broker`, background work goes to `rootwise worker` processes instead of a thread.
    """

    def __init__(
        self,
        db: Location = None,
        *,
        llm: object = None,
        llm_base_url: str | None = None,
        router: Literal["model", "local"] | None = None,
        embedder: Embedder | None = None,
        count_tokens: Callable[[str], int] | None = None,
        config: Config | None = None,
        broker: str | None = None,
    ) -> None:
        if router is not None and choice(router, "router", ("model", "local")) == "model" and llm is None:
            raise InputError("router='model' needs an llm.")
        if count_tokens is not None and not callable(count_tokens):
            raise InputError("count_tokens must be a function from text to a count.")
        if broker is not None and not str(broker).startswith(("redis://", "rediss://")):
            raise InputError("broker must be a redis:// or rediss:// URL.")
        self._space = space = assemble(db, llm, llm_base_url, embedder, config)
        self._retriever = Retriever(space, count_tokens, model_routes=llm is not None and router != "local")
        self._background: Background | Broker = Background(space)
        self.keys = Keys(space.database)
        try:
            with space.database.whole() as store:
                space.encoder.require(store.encoder())
            if broker is not None:
                self._background = open_broker(space, broker)
            self._background.resume()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the store. Unfinished work stays pending, and resumes when the store is next opened."""
        self._background.close()
        self._space.close()

    def add(
        self,
        messages: Messages,
        *,
        user_id: str,
        session_id: str | None = None,
        at: Time | None = None,
        metadata: Mapping[str, Any] | None = None,
        wait: bool = True,
    ) -> Receipt:
        """Store messages durably and searchably, then understand them: now, or with `wait=False` in the background."""
        user_id = _user(user_id)
        batch = Batch(
            parse_messages(messages, user_id, self._space.config),
            optional_identifier(session_id, "session_id"),
            moment(at, "at"),
            datetime.now(UTC),
            json_object(metadata, "metadata"),
            utc_offset(at),
        )
        return self._understand(user_id, take_in(self._space, user_id, batch), wait=wait)

    def recall(
        self,
        query: Messages,
        *,
        user_id: str,
        budget: int = 1500,
        now: Time | None = None,
        timeout: float | None = None,
        **narrowing: Unpack[Narrowing],
    ) -> Context:
        """What bears on a query, or on the latest messages, in at most `budget` tokens.

        `timeout` is the most seconds to wait for a model's routing before the local router stands in.
        """
        if timeout is not None and not (isinstance(timeout, int | float) and timeout > 0):
            raise InputError(f"timeout must be a number of seconds above zero, not {timeout!r}.")
        text, budget = parse_query(query, self._space.config), whole_number(budget, "budget")
        return self._retriever.recall(_user(user_id), text, budget, scope(narrowing), _now(now), timeout)

    def profile(
        self, *, user_id: str, budget: int = 500, now: Time | None = None, **narrowing: Unpack[Narrowing]
    ) -> Context:
        """Who this person is, for a system prompt."""
        return self._retriever.profile(_user(user_id), whole_number(budget, "budget"), scope(narrowing), _now(now))

    def ask(self, query: Messages, *, user_id: str, budget: int = 1500, now: Time | None = None) -> Answer:
        """Recall, then have the model answer with citations. Needs an `llm`."""
        text, budget = parse_query(query, self._space.config), whole_number(budget, "budget")
        return self._retriever.ask(_user(user_id), text, budget, _now(now))

    def consolidate(self, *, user_id: str, now: Time | None = None, progress: Progress | None = None) -> Receipt:
        """Finish pending work and run the offline pass. `now` defaults to the time of the latest message."""
        return Deriver(self._space, _user(user_id), finish=True, now=moment(now, "now"), progress=progress).run()

    def nodes(
        self,
        *,
        user_id: str,
        level: Level | None = None,
        history: bool = False,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Node]:
        """The tree's nodes, oldest first. `history=True` adds superseded and pruned ones."""
        if level is not None:
            choice(level, "level", ("leaf", "pattern", "claim", "root_memory"))
        return inspection.nodes(self._space, _user(user_id), level, history, *_page(limit, offset))

    def messages(
        self, *, user_id: str, session_id: str | None = None, limit: int | None = None, offset: int = 0
    ) -> list[Message]:
        """The stored messages, in the order in which they were said."""
        with self._space.database.read(_user(user_id)) as rows:
            return rows.page(optional_identifier(session_id, "session_id"), *_page(limit, offset))

    def explain(self, id: str, *, user_id: str) -> Explanation:
        """The paths from a node or message down to dated quotes, and how its confidence moved."""
        return inspection.explanation(self._space, _user(user_id), identifier(id, "id"))

    def correct(self, id: str, text: str, *, user_id: str) -> Receipt:
        """Override a node with the user's own word. The receipt's first `created` id is the new leaf."""
        user_id, text = _user(user_id), parse_correction(text)
        receipt = amend.correct(self._space, user_id, identifier(id, "id"), text, datetime.now(UTC))
        return self._mend(user_id, receipt)

    def forget(
        self,
        *,
        user_id: str,
        message_id: str | None = None,
        node_id: str | None = None,
        session_id: str | None = None,
        everything: bool = False,
    ) -> Receipt:
        """Erase exactly one target and all text derived from it. The receipt lists what was `removed`."""
        user_id = _user(user_id)
        given = {"message_id": message_id, "node_id": node_id, "session_id": session_id}
        targets = {name: identifier(value, name) for name, value in given.items() if value is not None}
        if not isinstance(everything, bool) or len(targets) + everything != 1:
            raise InputError("forget takes exactly one of message_id, node_id, session_id and everything=True.")
        if everything:
            return Receipt(removed=tuple(erase.forget_everything(self._space, user_id)))
        [(name, target)] = targets.items()
        forget = {"message_id": erase.forget_message, "node_id": erase.forget_node, "session_id": erase.forget_session}
        return self._mend(user_id, Receipt(removed=tuple(forget[name](self._space, user_id, target))))

    def export(self, *, user_id: str) -> list[str]:
        """Everything about a user, as versioned JSON Lines."""
        return archive.export(self._space, _user(user_id))

    def restore(self, lines: Iterable[str] | str, *, user_id: str) -> Receipt:
        """Load an export into a user who has no memory yet."""
        return archive.restore(self._space, _user(user_id), lines)

    def rebuild(self, *, user_id: str, progress: Progress | None = None) -> Receipt:
        """Derive the tree again with this instance's reasoner. Corrections stay, and so does what was forgotten."""
        amend.reset_tree(self._space, _user(user_id))
        return self.consolidate(user_id=user_id, progress=progress)

    def import_chats(
        self,
        path: str | os.PathLike[str],
        *,
        user_id: str,
        me: str | None = None,
        date_order: Literal["dmy", "mdy", "ymd"] | None = None,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> ImportReport:
        """Import and understand a chat export or notes: a file, a folder or a zip. It can be repeated at any time.

        `me` is the user's name in a chat between people, and `date_order` settles dates such as 01/02/2024.
        """
        if not isinstance(path, str | os.PathLike) or not str(path):
            raise InputError(f"path must name a file or a folder, not {path!r:.60}.")
        if date_order is not None:
            choice(date_order, "date_order", ("dmy", "mdy", "ymd"))
        options = Options(optional_identifier(me, "me"), date_order)
        report = import_path(self._space, _user(user_id), Path(path).expanduser(), options, dry_run, progress)
        return report if dry_run else replace(report, usage=self.consolidate(user_id=user_id, progress=progress).usage)

    def users(self, *, limit: int | None = None, offset: int = 0) -> list[str]:
        with self._space.database.whole() as store:
            return store.user_ids(*_page(limit, offset))

    def status(self, *, user_id: str) -> Status:
        return inspection.status(self._space, _user(user_id))

    def attach(self, source: MemorySource) -> AddOn:
        """Root memories on top of another memory system."""
        return AddOn(self._space, self._retriever, source)

    def work(self, *, concurrency: int = 4) -> None:
        """Be a worker for the `broker`, on this many users at once, until the process is told to stop."""
        if isinstance(self._background, Background):
            raise InputError("A worker needs a broker: pass broker= to Memory, or --broker to the command.")
        self._background.work(whole_number(concurrency, "concurrency"))

    @staticmethod
    def check(db: Location, *, progress: Progress | None = None) -> list[str]:
        """A sentence for each thing that is wrong with a store."""
        with Database(db, create=False) as database:
            return upkeep.check(database, progress)

    @staticmethod
    def copy(db: Location, to: str | os.PathLike[str], *, progress: Progress | None = None) -> int:
        """Copy all users and keys into an empty store of either kind, and return the number of users."""
        with Database(db, create=False) as source, Database(to) as target:
            return upkeep.copy(source, target, progress)

    @staticmethod
    def backup(db: Location, to: str | os.PathLike[str]) -> None:
        """Write a consistent copy of a SQLite store, which may be in use."""
        with Database(db, create=False) as database:
            database.back_up(Path(to).expanduser())

    @staticmethod
    def reindex(db: Location, *, embedder: Embedder | None = None, progress: Progress | None = None) -> None:
        """Move a store to another embedder, by default the built-in one. An interrupted run can be repeated."""
        space = assemble(db, None, None, embedder, None)
        try:
            with space.database.whole() as store:
                user_ids = store.user_ids()
            for done, user_id in enumerate(user_ids, 1):
                amend.reindex(space, user_id)
                if progress:
                    progress("Reindexing", done, len(user_ids))
        finally:
            space.close()

    def _understand(self, user_id: str, stored: Receipt, *, wait: bool) -> Receipt:
        if not wait:
            self._background.request(user_id)
            return stored
        derived = Deriver(self._space, user_id).run()
        created, superseded = stored.created + derived.created, stored.superseded + derived.superseded
        return replace(stored, created=created, superseded=superseded, pending=derived.pending, usage=derived.usage)

    def _mend(self, user_id: str, receipt: Receipt) -> Receipt:
        """Rebuild what other evidence still supports. A correction or a forget never waits for a model."""
        if self._space.reasoner.name == "local" and inspection.reasoner_of(self._space, user_id) == "local":
            return self._understand(user_id, receipt, wait=True)
        if self._space.reasoner.name == "model":
            self._background.request(user_id)
        return replace(receipt, pending=self.status(user_id=user_id).pending)


def _user(user_id: object) -> str:
    return identifier(user_id, "user_id")


def _now(now: Time | None) -> datetime:
    return moment(now, "now") or datetime.now(UTC)


def _page(limit: int | None, offset: int) -> tuple[int | None, int]:
    return None if limit is None else whole_number(limit, "limit", 0), whole_number(offset, "offset", 0)
