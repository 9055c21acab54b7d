"""Shares model runs among a few threads. Short texts run faster side by side than each on several cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Input = TypeVar("_Input")
_Result = TypeVar("_Result")
_THREADS = min(4, os.cpu_count() or 1)


def in_threads(work: Callable[[_Input], _Result], inputs: Sequence[_Input]) -> list[_Result]:
    if min(len(inputs), _THREADS) < 2:
        return [work(value) for value in inputs]
    with ThreadPoolExecutor(_THREADS, "rootwise-model") as pool:
        return list(pool.map(work, inputs))
