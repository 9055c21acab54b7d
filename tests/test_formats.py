"""The stored forms: what they hold, and that erasing one in place leaves no copy."""

import random
import re
import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import get_args

import alembic.command
import alembic.config
import pytest
from sqlalchemy import MetaData
from support import ALLERGY, connected, on, only, stored_bytes, tell
from test_upkeep import RELEASED

from rootwise import Memory, Message
from rootwise.nodes import AnyNode
from rootwise.records import IndexedMessage
from rootwise.service import archive
from rootwise.store import node_format
from rootwise.store.database import Database

SHARED = "id kind area text valid_from as_of position status confidence valid_to superseded_by links unconsolidated"
SHARED += " scope"
FIELDS_OF_FORMAT_2 = {
    "leaf": "sources overrides subject period utc_offset expected_end importance emotion attribute verbatim themes "
    "worth_showing theme_chances triggers corrected introduces applies vector router_vectors",
    "pattern": "themes needs_rewording vector",
    "claim": "themes needs_rewording vector",
    "root_memory": "rules",
}


def test_no_stored_field_is_renamed_or_removed_without_a_new_format():
    assert node_format.FORMAT == archive.VERSION == 2
    for kind in get_args(AnyNode):
        assert {*SHARED.split(), *FIELDS_OF_FORMAT_2[kind.level].split()} <= {*kind.__struct_fields__}


def test_a_leaf_keeps_whom_it_is_about_its_period_and_the_speakers_offset(db):
    with Memory(db) as memory:
        memory.add("My sister is having surgery in March.", user_id="ana", at="2025-01-10T20:00-08:00")
        memory.restore(memory.export(user_id="ana"), user_id="copy")
    with Database(db) as database, database.read("copy") as rows:
        [leaf] = [node for node in rows.nodes_after() if node.level == "leaf"]
    assert (leaf.subject, leaf.utc_offset) == ("other", -480)
    assert (leaf.period.start, leaf.period.precision) == (datetime(2025, 3, 1, tzinfo=UTC), "month")


def test_no_copy_of_an_erased_body_stays_among_thousands_that_come_and_go(db):
    rng, held, erased = random.Random(0), {}, []
    with Database(db) as database:
        for round_ in range(30):
            user = f"u{rng.randrange(4)}"
            with database.erase(user) as rows:
                for seq in range(100 * round_ + 1, 100 * round_ + 101):
                    word = f"zq{seq}x"
                    message = Message(f"id-{word}", "user", word * rng.choice([1, 20, 150, 900]), on(seq), "user", word)
                    held[user, seq] = IndexedMessage(message, seq, (), b"")
                    rows.insert_messages([held[user, seq]])
                own = [key for key in held if key[0] == user]
                gone = [held.pop(key) for key in rng.sample(own, len(own) // 3)]
                rows.delete_messages(gone)
            erased += [stored.seq for stored in gone]
        left = set(map(int, re.findall(rb"zq(\d+)x", stored_bytes(db))))
    assert len(erased) > 1000 and left == {seq for _, seq in held}


def test_freed_room_is_used_again(db):
    def slots():
        with connected(db) as connection:
            return connection.exec_driver_sql("SELECT count(*) FROM slots").scalar()

    with Memory(db) as memory:
        counts = []
        for day in range(10, 20):
            tell(memory, [ALLERGY], start=day)
            memory.forget(message_id=f"d{day}", user_id="ana")
            counts.append(slots())
    assert len(set(counts)) == 1


def test_a_migrated_store_forgets_as_thoroughly_as_a_new_one(db):
    with Memory(shutil.copy(RELEASED / "0001.db", db)) as memory:
        memory.forget(node_id=only(memory, "peanuts").id, user_id="ana")
        assert b"peanuts" not in stored_bytes(db)


@pytest.mark.needs("pg_ctl")
def test_a_postgresql_store_of_format_0001_is_migrated_whole(postgres, db):
    released, url = Path(shutil.copy(RELEASED / "0001.db", db)), postgres.database()
    with connected(released) as source, connected(url) as target:
        settings = alembic.config.Config(attributes={"connection": target})
        settings.set_main_option("script_location", "rootwise.store:migrations")
        alembic.command.upgrade(settings, "0001")
        tables = MetaData()
        tables.reflect(source, only=lambda name, _: name != "rootwise_version")
        for table in tables.sorted_tables:
            if rows := source.execute(table.select()).mappings().all():
                target.execute(table.insert(), list(map(dict, rows)))
    with Memory(released) as on_sqlite, Memory(url) as on_postgresql:
        assert on_postgresql.export(user_id="ana") == on_sqlite.export(user_id="ana")
        assert ALLERGY in on_postgresql.recall("What should I eat?", user_id="ana").text
    assert Memory.check(url) == []
