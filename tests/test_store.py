import asyncio
import inspect
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from services import free_port
from support import ALLERGY, REPAIRS, WordEmbedder, connected, eventually, execute, on, tell, texts

from rootwise import AsyncMemory, InputError, Memory, ModelError, StoreError
from rootwise.store import schema


def test_the_migrations_build_the_declared_schema(memory, store):
    with connected(store) as connection:
        context = MigrationContext.configure(connection, opts={"version_table": schema.VERSION_TABLE})
        assert context.get_current_revision() == schema.REVISION
        assert compare_metadata(context, schema.metadata) == []


@pytest.mark.needs("pg_ctl")
def test_a_database_that_is_not_ours_is_refused_but_a_schema_in_it_serves(postgres):
    execute(url := postgres.database(), "CREATE TABLE users (name text); CREATE SCHEMA memory")
    with pytest.raises(StoreError, match="not a rootwise store"):
        Memory(url)
    with Memory(f"{url}?options=-csearch_path%3Dmemory") as memory:
        assert memory.add(ALLERGY, user_id="ana").created


def test_an_error_never_shows_the_password():
    with pytest.raises(StoreError, match="Cannot use postgresql://ana") as caught:
        Memory(f"postgresql://ana:hunter2@127.0.0.1:{free_port()}/memory")
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("kind", ["newer rootwise", "not a rootwise store", "not a database"])
def test_a_file_that_is_not_ours_is_refused_untouched(db, kind):
    if kind == "newer rootwise":
        Memory(db).close()
        execute(db, "UPDATE rootwise_version SET version_num = '9999'")
    elif kind == "not a rootwise store":
        execute(db, "CREATE TABLE recipes (name)")
    else:
        db.write_text("Dear diary, " * 100)
    before = db.read_bytes()
    with pytest.raises(StoreError, match=kind):
        Memory(db)
    assert db.read_bytes() == before and list(db.parent.iterdir()) == [db]


def test_another_encoder_is_refused_until_a_reindex(db):
    with Memory(db, embedder=WordEmbedder()) as memory:
        tell(memory, [ALLERGY, *REPAIRS])
        before = memory.nodes(user_id="ana")
    with pytest.raises(StoreError, match="rootwise reindex"):
        Memory(db)
    Memory.reindex(db)
    with Memory(db) as memory:
        assert memory.nodes(user_id="ana") == before
        assert "boots" in memory.recall("What footwear did I mend?", user_id="ana", budget=80).text


def test_a_broken_embedder_stores_nothing(db):
    class Broken(WordEmbedder):
        def embed(self, texts):
            return [[float("nan")]]

    with Memory(db, embedder=Broken()) as memory:
        with pytest.raises(ModelError, match="finite vector"):
            memory.add(ALLERGY, user_id="ana")
        assert memory.users() == []


def test_a_failed_download_says_what_to_do(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    result = subprocess.run([sys.executable, "-m", "rootwise", "add", "hello"], capture_output=True, text=True)
    assert result.returncode == 1 and "`rootwise download`" in result.stderr


def test_one_users_data_does_not_change_anothers_results(memory):
    tell(memory, [ALLERGY, *REPAIRS])
    before = memory.recall("What did I fix?", user_id="ana", now=on(200))
    tell(memory, ["I fix things. Fix, fix, fix.", "I live in Leeds."], user="bo")
    memory.forget(user_id="bo", message_id="d0")
    assert memory.recall("What did I fix?", user_id="ana", now=on(200)) == before


def test_threads_share_one_memory(memory):
    def work(index):
        memory.add(REPAIRS[index % 6], user_id=f"u{index % 2}", at=on(index))
        return memory.recall("What did I repair?", user_id=f"u{index % 2}").items

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(48)))
    assert [len(node.sources) for node in memory.nodes(user_id="u0", level="leaf")] == [8, 8, 8]


def test_without_waiting_a_message_is_searchable_at_once_and_understood_later(memory):
    assert memory.add(ALLERGY, user_id="ana", wait=False).pending == 1
    assert "peanuts" in memory.recall("What did I say about peanuts?", user_id="ana").text
    eventually(lambda: texts(memory) == [ALLERGY])


def test_async_memory_mirrors_memory(db):
    async def use():
        async with AsyncMemory(db) as memory:
            await memory.add(ALLERGY, user_id="ana")
            return await memory.recall("What should I eat?", user_id="ana")

    assert ALLERGY in asyncio.run(use()).text
    public = {name for name in dir(Memory) if name[0] != "_"} - {
        "attach",
        "backup",
        "check",
        "copy",
        "reindex",
        "work",
    }
    assert all(inspect.iscoroutinefunction(getattr(AsyncMemory, name)) for name in public)


@pytest.mark.in_process
def test_a_closed_memory_says_so(memory):
    memory.close()
    with pytest.raises(StoreError, match="closed"):
        memory.add("hello", user_id="ana")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda lines: lines[:-2], "incomplete"),
        (lambda lines: lines[1:], "not a rootwise export"),
        (lambda lines: [json.dumps(json.loads(lines[0]) | {"version": 99}), *lines[1:]], "newer"),
        (lambda lines: [lines[0], "{oops", *lines[2:]], "Line 2"),
        (lambda lines: [lines[0], lines[1].replace(ALLERGY, "Hi"), *lines[2:]], "inconsistent"),
        (lambda lines: [lines[0], lines[1].replace('"user"', '"elf"'), *lines[2:]], "Line 2.*role"),
    ],
)
def test_a_damaged_export_restores_nothing(memory, damage, cause):
    tell(memory, [ALLERGY])
    with pytest.raises(InputError, match=cause):
        memory.restore(damage(memory.export(user_id="ana")), user_id="copy")
    assert memory.users() == ["ana"]


def test_restore_never_overwrites(memory):
    tell(memory, [ALLERGY])
    with pytest.raises(InputError, match="already has a memory"):
        memory.restore(memory.export(user_id="ana"), user_id="ana")
