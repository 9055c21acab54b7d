"""Matches the numbered entries of a reply to the inputs of its batch."""

from collections.abc import Sequence, Sized

from rootwise.evals.journal import Row
from rootwise.reasoning.llm.replies import Shape


def in_order(entries: Sequence[Shape], inputs: Sized) -> list[Row | None]:
    """A row for each input, or None where the reply has none. Numbers out of range are passed over."""
    rows = {row.pop("number"): row for row in (entry.model_dump() for entry in entries)}
    return [rows.get(number) for number in range(1, len(inputs) + 1)]
