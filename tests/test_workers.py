"""Servers and Celery workers on real PostgreSQL and Redis."""

import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager

import httpx
import pytest
from model_server import numbered
from services import Postgres, Redis, free_port
from serving import ROOTWISE, served
from support import ALLERGY, eventually, on, texts

from rootwise import InputError, Memory

needs_services = pytest.mark.needs("pg_ctl", "redis-server")
WORKER = """import sys, rootwise
db, broker, url = sys.argv[1:]
config = rootwise.Config(sweep_interval=0.5)
rootwise.Memory(db, llm="openai:scripted", llm_base_url=url, broker=broker, config=config).work(concurrency=1)"""


@pytest.fixture
def redis():
    with Redis() as running:
        yield running


@contextmanager
def running(*command):
    with subprocess.Popen(command) as process:
        try:
            yield process
        finally:
            process.kill()


def worker(db, redis, server):
    return running(sys.executable, "-c", WORKER, db, redis.url, f"{server.url}/v1")


@needs_services
def test_the_command_finds_work_whose_task_was_never_sent(postgres, redis, caplog):
    db = postgres.database()
    with Memory(db, broker=f"redis://127.0.0.1:{free_port()}") as memory:
        assert memory.add(ALLERGY, user_id="ana", wait=False).pending == 1
        eventually(lambda: "out of reach" in caplog.text)
        with running(*ROOTWISE, "worker", "--db", db, "--broker", redis.url) as process:
            eventually(lambda: texts(memory) == [ALLERGY])
            process.terminate()
            assert process.wait(60) == 0


@needs_services
def test_a_big_import_takes_turns_and_no_message_is_read_twice(postgres, redis, server):
    db, big = postgres.database(), [f"I own {number} stamps." for number in range(360)]
    with Memory(db, broker=redis.url) as memory:
        memory.add(big, user_id="big", wait=False)
        memory.add(ALLERGY, user_id="ana", wait=False)
        with worker(db, redis, server), worker(db, redis, server):
            eventually(lambda: not any(memory.status(user_id=user).pending for user in ("ana", "big")), 180)
    read = [text for call in server.calls if call.task == "extract" for _, text in numbered(call)]
    assert sorted(read) == sorted([*big, ALLERGY])
    assert read.index(ALLERGY) < read.index(big[240])


@needs_services
def test_every_acknowledged_message_is_understood_through_a_kill_a_flush_and_a_restart(redis, server):
    acknowledged, stop = {}, threading.Event()

    def send(clients):
        for number in iter(lambda: None if stop.is_set() else time.monotonic_ns(), None):
            message = {"id": f"m{number}", "role": "user", "content": f"I own {number % 10**6} stamps."}
            body, user = {"messages": message, "at": on(0).isoformat(), "wait": False}, f"u{len(acknowledged) % 5}"
            reply = clients[len(acknowledged) % 2].post("/v1/messages", params={"user_id": user}, json=body)
            statuses.add(reply.status_code)
            if reply.is_success:
                acknowledged[message["id"]] = user
            time.sleep(0.1)

    def after_more_traffic():
        sent, calls = len(acknowledged), len(server.calls)
        eventually(lambda: len(acknowledged) > sent + 10 and len(server.calls) > calls + 2, 120)

    statuses = set()
    server.script["extract"] = lambda call: time.sleep(0.2)
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres())
        db = postgres.database()
        workers = [stack.enter_context(worker(db, redis, server)) for _ in range(2)]
        clients = [stack.enter_context(served(db, "--broker", redis.url)) for _ in range(2)]
        sender = threading.Thread(target=send, args=(clients,))
        sender.start()
        stack.callback(stop.set)
        for fault in (workers[0].kill, redis.client.flushall, postgres.crash):
            after_more_traffic()
            fault()
        eventually(lambda: 503 in statuses)
        postgres.start()
        after_more_traffic()
        stop.set()
        sender.join()
        memory = stack.enter_context(Memory(db, broker=redis.url))
        eventually(lambda: not any(memory.status(user_id=user).pending for user in memory.users()), 120)
        leaves = [leaf for user in memory.users() for leaf in memory.nodes(user_id=user, level="leaf", history=True)]
        quoted = [source.message_id for leaf in leaves for source in leaf.sources]
        assert acknowledged.keys() <= set(quoted) and len(quoted) == len(set(quoted))
        assert statuses == {httpx.codes.OK, httpx.codes.SERVICE_UNAVAILABLE}
        assert Memory.check(db) == []


def test_a_worker_needs_a_redis_broker(db):
    with pytest.raises(InputError, match="redis://"):
        Memory(db, broker="amqp://localhost")
    with Memory(db) as memory, pytest.raises(InputError, match="needs a broker"):
        memory.work()
