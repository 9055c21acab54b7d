"""Makes `os.fork` wait for a moment when no thread is inside SQLite, a model or a lock that the child will need."""

import os
import threading
from collections.abc import Callable
from weakref import WeakMethod

# A fork from inside such a section would wait for itself.
_LONGEST_WAIT = 30.0


class _Sections:
    """A context manager around work that a fork must not interrupt. Any number of threads may be inside."""

    def __init__(self) -> None:
        self._changed, self._inside = threading.Condition(), 0
        self._preparations: set[WeakMethod[Callable[[], None]]] = set()

    def __enter__(self) -> None:
        with self._changed:
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._inside -= 1
            if not self._inside:
                self._changed.notify_all()

    def before_each_fork(self, prepare: Callable[[], None]) -> None:
        """Have a bound method called while no thread is inside, for as long as its object lives."""
        self._preparations.add(WeakMethod(prepare, self._preparations.discard))

    def close(self) -> None:
        self._changed.acquire()
        self._changed.wait_for(lambda: not self._inside, _LONGEST_WAIT)
        for reference in list(self._preparations):
            if prepare := reference():
                prepare()

    def open(self) -> None:
        self._changed.release()


no_fork = _Sections()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=no_fork.close, after_in_parent=no_fork.open, after_in_child=no_fork.open)
