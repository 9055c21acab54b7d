import shutil
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from msgspec import structs
from support import ALLERGY, REPAIRS, execute, on, tell, texts

from rootwise import Config, InputError, Memory, StoreError
from rootwise.store.database import Database

QUERIES = ["What did I fix?", "What should I eat?", "What is this person like?"]
RELEASED = Path(__file__).parent / "released"


def everything(db):
    with Memory(db) as memory:
        recalled = [memory.recall(query, user_id="ana", now=on(200), budget=200) for query in QUERIES]
        return [memory.export(user_id=user) for user in memory.users()], memory.keys.list(), recalled


def fill(db):
    with Memory(db) as memory:
        tell(memory, [ALLERGY, *REPAIRS, "I live in Leeds."])
        for user in ("Zoë", "bo", "_x", "Bo"):
            tell(memory, ["I am vegan."], user=user)
        memory.forget(user_id="ana", message_id="d140")
        memory.keys.create(user_id="ana")


def test_a_copy_holds_the_same_and_recalls_the_same(store, tmp_path):
    fill(source := tmp_path / "source.db")
    assert Memory.copy(source, store) == Memory.copy(store, tmp_path / "back.db") == 5
    assert everything(source) == everything(store) == everything(tmp_path / "back.db")
    assert Memory.check(store) == []
    with pytest.raises(InputError, match="already holds"):
        Memory.copy(source, store)


def test_a_backup_of_a_store_in_use_is_consistent(db, tmp_path):
    with Memory(db) as memory:
        tell(memory, [ALLERGY])
        writer = threading.Thread(target=tell, args=(memory, REPAIRS * 5, "bo"))
        writer.start()
        for number in range(5):
            Memory.backup(db, copy := tmp_path / f"backup{number}.db")
            assert Memory.check(copy) == []
        writer.join()
    with Memory(copy) as restored:
        assert texts(restored) == [ALLERGY]
    with pytest.raises(InputError, match="never overwrites"):
        Memory.backup(db, copy)


@pytest.mark.parametrize("action", [Memory.check, lambda db: Memory.backup(db, "x"), lambda db: Memory.copy(db, "x")])
def test_upkeep_does_not_create_a_missing_store(db, action):
    with pytest.raises(StoreError, match="no store at"):
        action(db)
    assert not db.exists()


def rewritten(change):
    """Damage to the first message that only a fault in rootwise itself could do."""

    def damage(rows):
        first = next(rows.messages_after())
        rows.delete_messages([first])
        rows.insert_messages([change(first)])

    return damage


def twin_claim(rows):
    rows.save_nodes([structs.replace(node, id="twin") for node in rows.nodes_after() if node.level == "claim"], 1)


@pytest.mark.parametrize(
    ("damage", "finding"),
    [
        ("DELETE FROM messages WHERE seq = 1", "cites a span that message d0 does not have"),
        ("DELETE FROM messages WHERE seq = 8", "never forgotten, yet are missing"),
        ("DELETE FROM nodes WHERE level = 'pattern'", "which is missing"),
        ("DELETE FROM users", "has rows in messages, but none in users"),
        ("DELETE FROM arrivals WHERE seq = 1", "no record of its arrival"),
        (
            rewritten(lambda m: m._replace(message=replace(m.message, content=ALLERGY.upper()))),
            "differs from its quote",
        ),
        (rewritten(lambda m: m._replace(vectors=m.vectors[:10])), "wrong vectors"),
        ("UPDATE nodes SET body = 'oops'", "cannot be read"),
        ("UPDATE nodes SET version = 99", "ahead of the tree's version"),
        ("INSERT INTO pending VALUES ('ana', 77, 0, 0)", "missing message number 77"),
        (twin_claim, "duplicates"),
    ],
)
def test_check_says_what_is_wrong(store, damage, finding):
    with Memory(store) as memory:
        tell(memory, [ALLERGY, *REPAIRS, "What is the capital of Peru?"])
    assert Memory.check(store) == []
    if callable(damage):
        with Database(store) as database, database.write("ana") as rows:
            damage(rows)
    else:
        execute(store, damage)
    assert finding in "\n".join(Memory.check(store))


def test_caches_stay_within_their_bound_and_change_no_result(store):
    with Memory(store, config=Config(cache_bytes=200_000)) as small, Memory(store) as large:
        for user in map(str, range(8)):
            tell(small, [ALLERGY, *REPAIRS[:3]], user=user)
            assert small.recall(QUERIES[0], user_id=user, now=on(99)) == large.recall(
                QUERIES[0], user_id=user, now=on(99)
            )
        assert 0 < small._parts.deriver.users.caches.bytes <= 200_000


@pytest.mark.parametrize("fixture", sorted(RELEASED.glob("*.db")), ids=lambda path: path.name)
def test_what_a_release_stored_opens_whole(fixture, db, store):
    """The files in released/ are never regenerated. A new format adds its own."""
    Memory.copy(shutil.copy(fixture, db.with_name("released.db")), store)
    exported = fixture.with_suffix(".jsonl").read_text(encoding="utf-8")
    assert Memory.check(store) == []
    with Memory(store) as memory:
        memory.restore(exported, user_id="restored")
        assert memory.nodes(user_id="ana", history=True) == memory.nodes(user_id="restored", history=True)
        assert memory.messages(user_id="ana") == memory.messages(user_id="restored")
        assert {node.level for node in memory.nodes(user_id="ana")} == {"leaf", "pattern", "claim", "root_memory"}
        assert "peanuts" in memory.recall("What should I eat?", user_id="ana").text
        assert memory.add({"id": "gone", "role": "user", "content": "I own a boat."}, user_id="ana").known == ("gone",)
        assert [key.user_id for key in memory.keys.list()] == ["ana"]


def test_status_advises_rebuilding_a_tree_that_older_models_made(db):
    with Memory(shutil.copy(RELEASED / "0001.db", db)) as memory:
        memory.restore(memory.export(user_id="ana"), user_id="restored")
        tell(memory, ["I keep bees."], start=900)
        tell(memory, ["I keep bees."], user="new")
        assert [memory.status(user_id=user).rebuild_advised for user in ("ana", "restored", "new")] == [1, 1, 0]
        memory.rebuild(user_id="ana")
        assert not memory.status(user_id="ana").rebuild_advised
        assert memory.status(user_id="ana").bundle == memory.status(user_id="new").bundle
