"""`Memory`: opens a store, and carries out requests in this process."""

import os
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal, Self

from rootwise.adapters import MemorySource
from rootwise.config import Config
from rootwise.contract.calls import Calls
from rootwise.contract.requests import Request, Result
from rootwise.contract.values import choice, whole_number
from rootwise.embedding import Embedder
from rootwise.errors import InputError, StoreError
from rootwise.forks import no_fork
from rootwise.models.bundle import shipped_bundle
from rootwise.results import Progress
from rootwise.runtime.background import Worker
from rootwise.service import upkeep
from rootwise.service.addon import AddOn
from rootwise.service.assembly import Parts, checked_encoder, open_parts, open_reasoner
from rootwise.service.keys import Keys
from rootwise.store.database import Database, Location
from rootwise.text.tokens import estimate_tokens


class Memory(Calls):
    """Long-term memory for any number of users. One instance is safe to share across threads and forks.

    Args:
        db: A postgresql:// URL or the path of a SQLite file. Default: `memory.db` in the user's data folder.
        llm: A name such as "openai:MODEL", or a pydantic-ai model. Without one, the local reasoner judges everything.
        llm_base_url: A compatible server for the model.
        llm_api_key: The key for that model. Default: `ROOTWISE_LLM_API_KEY`, or else the provider's own variable.
        router: Who routes queries: "model", the default with an `llm`, or "local", which makes no call.
        embedder: What turns text into vectors for search. Default: the built-in MiniLM.
        count_tokens: A function from text to a count, under which budgets hold. Default: a cautious estimate.
        config: Limits and operational settings.
        broker: A redis:// URL. Background work then goes to `rootwise worker` processes, and not to threads.
    """

    def __init__(
        self,
        db: Location = None,
        *,
        llm: object = None,
        llm_base_url: str | None = None,
        llm_api_key: str | None = None,
        router: Literal["model", "local"] | None = None,
        embedder: Embedder | None = None,
        count_tokens: Callable[[str], int] | None = None,
        config: Config | None = None,
        broker: str | None = None,
    ) -> None:
        config, bundle = config or Config(), shipped_bundle()
        if router is not None and choice(router, "router", ("model", "local")) == "model" and llm is None:
            raise InputError("router='model' needs an llm.", code="model_needed")
        if count_tokens is not None and not callable(count_tokens):
            raise InputError("count_tokens must be a function from text to a count.")
        if broker is not None and not str(broker).startswith(("redis://", "rediss://")):
            raise InputError("broker must be a redis:// or rediss:// URL.")
        if not isinstance(config, Config):
            raise InputError(f"config must be a rootwise.Config, not {type(config).__name__}.")
        encoder = checked_encoder(embedder, bundle)
        make_reasoner = partial(open_reasoner, llm, llm_base_url, llm_api_key, bundle, config)
        settings = encoder, bundle, config, broker, count_tokens or estimate_tokens
        by_model = llm is not None and router != "local"
        self._reopen = partial(open_parts, db, make_reasoner, *settings, routes_by_model=by_model)
        # By process. A forked child leaves its parent's connections and threads alone, and opens its own.
        self._opened, self._closed = {os.getpid(): self._reopen()}, False
        self._reopening = threading.Lock()
        self.keys = Keys(lambda: self._parts.database)

    @property
    def _parts(self) -> Parts:
        if (process := os.getpid()) not in self._opened:
            if self._closed:
                raise StoreError("This Memory is closed.")
            with no_fork, self._reopening:
                if process not in self._opened:
                    self._opened[process] = self._reopen()
        return self._opened[process]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the store. Unfinished work stays pending, and resumes when the store is next opened."""
        self._closed = True
        if parts := self._opened.get(os.getpid()):
            parts.close()

    def users(self, *, limit: int | None = None, offset: int = 0) -> list[str]:
        """The ids of the users who have a memory, in order.

        Args:
            limit: The most to return.
            offset: How many to skip.
        """
        limit = None if limit is None else whole_number(limit, "limit", 0)
        with self._parts.database.whole() as store:
            return store.user_ids(limit, whole_number(offset, "offset", 0))

    def pending(self) -> int:
        """How many messages, of all users, are stored and not yet understood."""
        with self._parts.database.whole() as store:
            return store.pending_count()

    def attach(self, source: MemorySource) -> AddOn:
        """Root memories on top of another memory system.

        Args:
            source: That system, such as `Mem0Source(mem0)` from `rootwise.adapters`.
        """
        return AddOn(source, lambda: self._parts)

    def work(self, *, concurrency: int = 4) -> None:
        """Be a worker for the `broker`, until the process is told to stop.

        Args:
            concurrency: How many users to work on at once.
        """
        if not isinstance(self._parts.scheduler, Worker):
            raise InputError("A worker needs a broker: pass broker= to Memory, or --broker to the command.")
        self._parts.scheduler.work(whole_number(concurrency, "concurrency"))

    @staticmethod
    def check(db: Location, *, progress: Progress | None = None) -> list[str]:
        """A sentence for each thing that is wrong with a store.

        Args:
            db: The store, which must exist.
            progress: Called with a stage's name, how much is done, and the total.
        """
        with Database(db, create=False) as database:
            return upkeep.check(database, progress)

    @staticmethod
    def copy(db: Location, to: str | os.PathLike[str], *, progress: Progress | None = None) -> int:
        """Copy all users and keys into another store, and return the number of users.

        Args:
            db: The store to copy.
            to: An empty store of either kind.
            progress: Called with a stage's name and how much is done.
        """
        with Database(db, create=False) as source, Database(to) as target:
            return upkeep.copy(source, target, progress)

    @staticmethod
    def backup(db: Location, to: str | os.PathLike[str]) -> None:
        """Write a consistent copy of a SQLite store.

        Args:
            db: The store, which may be in use.
            to: A file that does not exist yet.
        """
        with Database(db, create=False) as database:
            database.back_up(Path(to).expanduser())

    @staticmethod
    def reindex(db: Location, *, embedder: Embedder | None = None, progress: Progress | None = None) -> None:
        """Move a store to another embedder. An interrupted run can be repeated.

        Args:
            db: The store.
            embedder: The new embedder. Default: the built-in one.
            progress: Called with a stage's name, how much is done, and the total.
        """
        encoder = checked_encoder(embedder, shipped_bundle())
        with Database(db) as database:
            upkeep.reindex(database, encoder, progress)

    def _send(self, request: Request[Result]) -> Result:
        result: Result = self._parts.use_cases[type(request)](request)
        return result
