"""Counts of what this process has done, for the server's metrics. They hold no user and no text."""

import threading
from collections import Counter
from typing import Literal

from rootwise.forks import no_fork

Name = Literal[
    "index_hits", "index_loads", "context_tokens", "model_input_tokens", "model_output_tokens", "proxy_failures"
]

_counts: Counter[Name] = Counter()
_lock = threading.Lock()


def count(name: Name, amount: int = 1) -> None:
    with no_fork, _lock:
        _counts[name] += amount


def counted(name: Name) -> int:
    return _counts[name]
