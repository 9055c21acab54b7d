"""Gives an entry the time that its file wrote as text."""

from collections.abc import Callable, Iterator
from datetime import datetime

from rootwise.contract.arguments import DateOrder
from rootwise.errors import InputError
from rootwise.importers.records import Entry, Misreading, Record, Skipped, UnreadDate
from rootwise.importers.stamps import misread_times, read_stamp


def timed(stamp: str, order: DateOrder, where: str, entry_at: Callable[[datetime], Entry]) -> Iterator[Record]:
    """The entry, and what another date order would have made of it. With a time that cannot be read it is skipped."""
    try:
        at = read_stamp(stamp, order)
    except InputError as error:
        yield UnreadDate(where, stamp)
        yield Skipped(where, str(error))
        return
    yield entry_at(at)
    for cause, wrong in misread_times(stamp, order, at):
        yield Misreading(cause, entry_at(wrong))
