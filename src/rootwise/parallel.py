"""Shares model runs among a few threads. Short texts run faster side by side than each on several cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Input = TypeVar("_Input")
_Result = TypeVar("_Result")
_THREADS = min(4, os.cpu_count() or 1)


def in_threads(work: Callable[[_Input], _Result], inputs: Sequence[_Input]) -> list[_Result]:
    return list(ahead(work, inputs))


def ahead(work: Callable[[_Input], _Result], inputs: Sequence[_Input]) -> Iterator[_Result]:
    """Each result in order, while later ones are being worked out."""
    if min(len(inputs), _THREADS) < 2:
        yield from map(work, inputs)
    else:
        with ThreadPoolExecutor(_THREADS, "rootwise-model") as pool:
            yield from pool.map(work, inputs)
