"""Finishes pending work on threads, for `wait=False` and after a restart."""

import logging
import threading
import time
from typing import Protocol, runtime_checkable

from rootwise.errors import RootwiseError
from rootwise.runtime.derive import Deriver, FailedMessages

_log = logging.getLogger("rootwise")
_FIRST_RETRY, _LONGEST_RETRY = 15.0, 900.0
_CLOSING_SECONDS = 2.0


class Scheduler(Protocol):
    """Has pending work done later. It is told only user ids: the pending marks in the database are the truth."""

    def resume(self) -> None:
        """Take up what an earlier run left."""

    def request(self, user_id: str) -> None: ...

    def close(self) -> None:
        """Unfinished work stays pending."""


@runtime_checkable
class Worker(Protocol):
    """A scheduler that can also do the work that other processes request."""

    def work(self, concurrency: int) -> None: ...


def take_turn(deriver: Deriver, user_id: str) -> bool:
    """One step of a user's pending work, unless another worker has it. Says whether this one should come back."""
    database = deriver.users.database
    with database.claim(user_id) as claimed:
        if not claimed:
            return False
        try:
            deriver.step(user_id)
        except FailedMessages as error:
            # They are marked, and the messages after them need not wait.
            report(user_id, error)
    # Looked at after the claim ends, since a worker that found it taken has left its messages to this one.
    with database.read(user_id) as rows:
        pending, failed = rows.pending_counts()
    return pending > failed


def report(user_id: str, error: Exception) -> None:
    _log.warning("Background work for %r failed: %s", user_id, error, exc_info=not isinstance(error, RootwiseError))


class Background:
    """A scheduler whose threads start as they are needed, and end when nothing is due. One user gets one at a time."""

    def __init__(self, deriver: Deriver, most_threads: int) -> None:
        self._deriver, self._most_threads = deriver, most_threads
        self._changed = threading.Condition()
        self._closed = False
        self._due: dict[str, float] = {}
        self._in_hand: set[str] = set()
        self._retry_delays: dict[str, float] = {}
        self._threads: set[threading.Thread] = set()

    def resume(self) -> None:
        with self._deriver.users.database.whole() as store:
            waiting = store.waiting(self._deriver.reasoner.name)
        for user_id in waiting:
            self.request(user_id)

    def request(self, user_id: str, delay: float = 0.0) -> None:
        with self._changed:
            due = time.monotonic() + delay
            self._due[user_id] = min(due, self._due.get(user_id, due))
            wanted = min(self._most_threads, len(self._due.keys() | self._in_hand))
            if len(self._threads) < wanted and not self._closed:
                thread = threading.Thread(target=self._work, name="rootwise", daemon=True)
                self._threads.add(thread)
                thread.start()
            self._changed.notify()

    def close(self) -> None:
        """The steps in hand get a moment to end. Then any model calls are cancelled, which ends the rest."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            threads = list(self._threads)
        deadline = time.monotonic() + _CLOSING_SECONDS
        for thread in threads:
            thread.join(max(0.0, deadline - time.monotonic()))
        self._deriver.reasoner.close()
        for thread in threads:
            thread.join()

    def _next(self) -> str | None:
        with self._changed:
            while not self._closed and (free := [user_id for user_id in self._due if user_id not in self._in_hand]):
                user_id = min(free, key=self._due.__getitem__)
                if (wait := self._due[user_id] - time.monotonic()) <= 0:
                    del self._due[user_id]
                    self._in_hand.add(user_id)
                    return user_id
                self._changed.wait(wait)
            self._threads.discard(threading.current_thread())
            return None

    def _work(self) -> None:
        while (user_id := self._next()) is not None:
            try:
                if take_turn(self._deriver, user_id):
                    self.request(user_id)
                self._retry_delays.pop(user_id, None)
            except Exception as error:
                if not self._closed:
                    report(user_id, error)
                    delay = self._retry_delays.get(user_id, _FIRST_RETRY)
                    self._retry_delays[user_id] = min(2 * delay, _LONGEST_RETRY)
                    self.request(user_id, delay)
            with self._changed:
                self._in_hand.discard(user_id)
