"""Finishes pending work on a thread, for `wait=False` and after a restart."""

import logging
import threading
import time

from rootwise.engine.derive import Deriver
from rootwise.engine.workspace import Workspace
from rootwise.errors import RootwiseError

_log = logging.getLogger("rootwise")
_FIRST_RETRY, _LONGEST_RETRY = 15.0, 900.0


def take_turn(space: Workspace, user_id: str) -> bool:
    """One step of a user's pending work, unless another worker has it. Says whether this one should come back."""
    with space.database.claim(user_id) as claimed:
        if not claimed:
            return False
        Deriver(space, user_id, one_step=True).run()
    # Looked at after the claim ends, since a worker that found it taken has left its messages to this one.
    with space.database.read(user_id) as rows:
        pending, failed = rows.pending_counts()
    return pending > failed


def report(user_id: str, error: Exception) -> None:
    _log.warning("Background work for %r failed: %s", user_id, error, exc_info=not isinstance(error, RootwiseError))


class Background:
    """The queue holds only user ids: the pending marks in the database are the truth."""

    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._stop = threading.Event()
        self._changed = threading.Condition()
        self._due: dict[str, float] = {}
        self._thread: threading.Thread | None = None

    def resume(self) -> None:
        """Take up what an earlier run with this kind of reasoner left."""
        with self._space.database.whole() as store:
            waiting = store.waiting(self._space.reasoner.name)
        for user_id in waiting:
            self.request(user_id)

    def request(self, user_id: str, delay: float = 0.0) -> None:
        with self._changed:
            due = time.monotonic() + delay
            self._due[user_id] = min(due, self._due.get(user_id, due))
            if self._thread is None and not self._stop.is_set():
                self._thread = threading.Thread(target=self._work, name="rootwise", daemon=True)
                self._thread.start()
            self._changed.notify()

    def close(self) -> None:
        """Stop after the step in hand. A slow model is not waited for: its work stays pending."""
        with self._changed:
            self._stop.set()
            self._changed.notify()
            thread = self._thread
        if thread:
            thread.join(2.0 if self._space.reasoner.name == "model" else None)

    def _next(self) -> str | None:
        with self._changed:
            while self._due and not self._stop.is_set():
                user_id = min(self._due, key=self._due.__getitem__)
                if (wait := self._due[user_id] - time.monotonic()) <= 0:
                    del self._due[user_id]
                    return user_id
                self._changed.wait(wait)
            self._thread = None
            return None

    def _work(self) -> None:
        delays: dict[str, float] = {}
        while (user_id := self._next()) is not None:
            try:
                if take_turn(self._space, user_id):
                    self.request(user_id)
                delays.pop(user_id, None)
            except Exception as error:
                if not self._stop.is_set():
                    delays[user_id] = min(2 * delays.get(user_id, _FIRST_RETRY / 2), _LONGEST_RETRY)
                    report(user_id, error)
                    self.request(user_id, delays[user_id])
