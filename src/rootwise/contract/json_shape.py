"""Limits on the shape of JSON, checked before it is parsed. A parser needs far more memory than the text has bytes."""

import re
from itertools import accumulate

from rootwise.errors import InputError

MAX_DEPTH = 200
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in b"[]{}")


def too_deep() -> InputError:
    return InputError(f"The JSON is nested more than {MAX_DEPTH} deep.", code="too_large")


def too_many_values(most: int) -> InputError:
    return InputError(f"The JSON has more than {most:,} values in one record.", code="too_large")


def check_shape(data: bytes, most_values: int, wrappers: int = 0) -> None:
    """`data` is JSON in UTF-8, and need not be valid. So many outer levels do not count."""
    if len(data) <= MAX_DEPTH:
        return
    # Strings may hold any of the marks. A member of an object is up to two strings.
    bare, strings = _STRING.subn(b"", data, count=2 * most_values + 1)
    if strings > 2 * most_values or sum(map(bare.count, (b",", b"[", b"{"))) > most_values:
        raise too_many_values(most_values)
    steps = (1 if bracket in b"[{" else -1 for bracket in bare.translate(None, _NOT_BRACKETS))
    if any(depth > MAX_DEPTH + wrappers for depth in accumulate(steps)):
        raise too_deep()
