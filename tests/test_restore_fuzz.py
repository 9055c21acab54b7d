"""An export with one value changed is either refused, or gives a memory that every read can handle."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ALLERGY, REPAIRS, only, tell

from rootwise import InputError, Memory

ODD = [
    None,
    True,
    -1,
    0,
    2**63,
    1e308,
    float("nan"),
    "",
    "x",
    "\0",
    "\ud800",
    "0001-01-01T00:00:00+23:00",
    [],
    {},
    [[]],
]
ODD += ["9999-12-31T23:59:59Z", "2024-01-08T12:00:00", "superseded", "leaf"]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("fuzz") / "memory.db") as memory:
        tell(
            memory,
            [*REPAIRS[:4], ALLERGY, "I live in Leeds.", "I moved to Porto.", "My sister Priya flies in tomorrow."],
        )
        memory.feedback("What should I eat?", only(memory, "peanuts").id, helpful=True, user_id="ana")
        yield memory, "".join(memory.export(user_id="ana"))


def places(value):
    """Each container, with a key or an index in it."""
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def restore_and_read(memory, records):
    try:
        memory.restore(map(json.dumps, records), user_id="copy")
    except InputError:
        return
    try:
        for query in ("What should I eat?", "Where do I live?", "Who is Priya?", "What did I do in June?"):
            memory.recall(query, user_id="copy", now="2024-12-01")
        memory.profile(user_id="copy")
        for node in memory.nodes(user_id="copy", history=True):
            str(memory.explain(node.id, user_id="copy"))
        memory.add(ALLERGY, user_id="copy")
        memory.export(user_id="copy")
    finally:
        memory.forget(everything=True, user_id="copy")


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(place=st.integers(0, 10**6), value=st.sampled_from(ODD))
def test_one_odd_value(exported, place, value):
    memory, text = exported
    records = list(map(json.loads, text.splitlines()))
    holder, key = (found := [own for record in records for own in places(record)])[place % len(found)]
    holder[key] = value
    restore_and_read(memory, records)


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        ("node", "text", "\ud800"),
        ("node", "id", "\0"),
        ("node", "confidence", float("nan")),
        ("node", "as_of", "0001-01-01T00:00:00+23:00"),
        ("node", "scope", "another"),
        ("arrival", "follows", 2**63),
        ("message", "session_id", "\ud800"),
    ],
)
def test_what_cannot_be_stored_is_refused(exported, kind, name, value):
    memory, text = exported
    records = list(map(json.loads, text.splitlines()))
    next(record for record in records if record["type"] == kind)[name] = value
    with pytest.raises(InputError, match="export"):
        memory.restore(map(json.dumps, records), user_id="copy")
