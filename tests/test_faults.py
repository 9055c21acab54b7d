"""The promises under crashes, contention and a full disk."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from support import ALLERGY, texts

from rootwise import Memory

KILLS = 100 if os.environ.get("ROOTWISE_FULL_TESTS") else 15


def python(script, *arguments):
    command = [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


@pytest.mark.slow
def test_kill_9_at_random_moments_loses_and_duplicates_nothing(store):
    command = [sys.executable, Path(__file__).with_name("crashing.py"), store, str(KILLS)]
    steps = subprocess.check_output(command, text=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}).split()
    assert "added" in steps and "forgotten" in steps


@pytest.mark.slow
def test_eight_processes_that_start_together_share_one_store(store):
    script = """
        import sys, rootwise
        db, number = sys.argv[1], int(sys.argv[2])
        with rootwise.Memory(db) as memory:
            for day in range(1, 9):
                memory.add("I am vegan.", user_id=f"u{number % 3}", at=f"2024-0{number}-0{day}")
                [own] = memory.add(f"I own {day} bikes.", user_id=f"own{number}").message_ids
                if day % 4 == 0:
                    memory.forget(user_id=f"own{number}", message_id=own)
    """
    writers = [python(script, store, number) for number in range(1, 9)]
    assert [(writer.communicate(), writer.returncode)[1] for writer in writers] == [0] * 8
    with Memory(store) as memory:
        leaves = [leaf for user in ("u0", "u1", "u2") for leaf in memory.nodes(user_id=user, level="leaf")]
    assert [len(leaf.sources) for leaf in leaves] == [16, 24, 24]
    assert Memory.check(store) == []


def test_a_full_disk_gives_a_clear_error_and_a_sound_store(db):
    with Memory(db) as memory:
        memory.add(ALLERGY, user_id="ana")
    script = """
        import resource, sys, rootwise
        with rootwise.Memory(sys.argv[1]) as memory:
            resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))
            try:
                for number in range(1000):
                    print(*memory.add(f"I own {number} bikes.", user_id="bo").message_ids)
            except rootwise.StoreError as error:
                print(error)
    """
    *acknowledged, error = python(script, db).communicate()[0].splitlines()
    assert "full" in error and acknowledged
    assert Memory.check(db) == []
    with Memory(db) as memory:
        assert set(acknowledged) <= {message.id for message in memory.messages(user_id="bo")}
        assert texts(memory) == [ALLERGY]
        assert memory.consolidate(user_id="bo").pending == 0


@pytest.mark.parametrize("reasoner", ["local", "model"])
@pytest.mark.slow
def test_a_memory_that_crosses_a_fork_works_in_each_process(store, server, reasoner):
    script = """
        import os, sys, rootwise
        model = {"llm": "openai:m", "llm_base_url": sys.argv[2]} if sys.argv[3] == "model" else {}
        memory = rootwise.Memory(sys.argv[1], **model)
        memory.add("I am vegan.", user_id="parent")
        memory.add([f"I own {number} hats." for number in range(30)], user_id="parent", wait=False)
        children = []
        for child in range(3):
            if pid := os.fork():
                children.append(pid)
                continue
            for number in range(10):
                memory.add(f"I own {number} bikes of type {child}.", user_id=f"u{child}")
                assert all(m.content.endswith(f"{child}.") for m in memory.messages(user_id=f"u{child}"))
            assert memory.keys.list() == []
            memory.close()
            os._exit(0)
        memory.add("I keep bees.", user_id="parent")
        memory.close()
        print(*(os.waitpid(pid, 0)[1] for pid in children))
    """
    assert python(script, store, f"{server.url}/v1", reasoner).communicate()[0].split() == ["0"] * 3
    with Memory(store) as memory:
        assert [memory.status(user_id=user).messages for user in memory.users()] == [32, 10, 10, 10]
    assert Memory.check(store) == []
