"""Kills a writer at random moments, and checks the store after each: `python crashing.py DB TIMES`.

It forks each writer from one loaded process, since starting Python a hundred times would take minutes.
"""

import os
import random
import signal
import sys
import time
import traceback
from itertools import islice

from support import ALLERGY, REPAIRS, on

from rootwise import Memory

SAYINGS = [*REPAIRS, ALLERGY, "I live in Leeds.", "I moved to Porto.", "What is the capital of Peru?"]


def write(db, life, pipe):
    """Reports each step once it is acknowledged, and each forget also before it starts."""
    rng, added = random.Random(life), []
    with Memory(db) as memory:
        os.write(pipe, b"ready -\n")
        while True:
            user, step = f"u{life % 10}", rng.random()
            if step < 0.6 or not added:
                added.append(f"m{life}-{rng.getrandbits(32)}")
                message = {"id": added[-1], "role": "user", "content": rng.choice(SAYINGS)}
                memory.add(message, user_id=user, at=on(rng.randrange(300)), wait=rng.random() < 0.7)
                os.write(pipe, f"added {added[-1]}\n".encode())
            elif step < 0.8:
                memory.consolidate(user_id=user)
            else:
                os.write(pipe, f"forgetting {(target := added.pop(0))}\n".encode())
                memory.forget(user_id=user, message_id=target)
                os.write(pipe, f"forgotten {target}\n".encode())


def killed_writer(db, life, steps, delay):
    """The kill comes after so many steps and a delay, so that a slow machine reaches the same steps as a quick one."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            write(db, life, writer)
        finally:
            traceback.print_exc()
            os._exit(1)
    os.close(writer)
    with os.fdopen(reader) as reports:
        early = list(islice(reports, 1 + steps))[1:]
        time.sleep(delay)
        os.kill(child, signal.SIGKILL)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL, "the writer failed by itself"
        return {id_: step for step, id_ in map(str.split, [*early, *reports])}


def main(db, times):
    with Memory(db) as memory:
        # Each writer then inherits the loaded models, and is killed at its work instead of while it loads them.
        memory.forget(user_id="warm", message_id=memory.add(SAYINGS, user_id="warm").message_ids[0])
    rng, last_steps = random.Random(0), {}
    for life in range(times):
        last_steps |= killed_writer(db, life, rng.randrange(8), rng.uniform(0, 0.1))
        assert Memory.check(db) == []
    with Memory(db) as memory:
        users = [user for user in memory.users() if user != "warm"]
        held = {message.id for user in users for message in memory.messages(user_id=user)}
        assert all((id_ in held) == (step == "added") for id_, step in last_steps.items() if step != "forgetting")
        for user in users:
            assert memory.consolidate(user_id=user).pending == 0
            quoted = [
                source for leaf in memory.nodes(user_id=user, level="leaf", history=True) for source in leaf.sources
            ]
            assert len(set(quoted)) == len(quoted)
            disclosing = {m.id for m in memory.messages(user_id=user) if m.content != SAYINGS[-1]}
            assert {source.message_id for source in quoted} == disclosing
    assert Memory.check(db) == []
    print(*last_steps.values())


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
