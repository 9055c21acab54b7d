"""The worst input that fits the limits is refused cheaply, and one user holds up no other."""

import asyncio
import json
import re
import resource
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from serving import served
from support import ALLERGY, eventually

from rootwise import InputError, Memory
from rootwise.server.turns import Turns

ANA, JSON = {"user_id": "ana"}, {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
SIZE = 8 * 2**20 - 100


def filled(opening, item, closing, size=SIZE):
    return opening + b",".join([item] * (size // (len(item) + 1))) + closing


def worst_bodies():
    for size in (SIZE, 390_000):
        for item in (b"1", b"{}", b"[]"):
            yield "/v1/messages", filled(b'{"messages":[', item, b"]}", size)
            yield "/v1/recall", filled(b'{"query":"a","exclude_areas":[', item, b"]}", size)
            yield "/mcp", filled(b"[", item, b"]", size)
    yield "/v1/messages", json.dumps({f"k{number}": 1 for number in range(150_000)}).encode()
    yield "/v1/messages", b'{"messages":"a","metadata":' + b'{"a":' * 260 + b"1" + b"}" * 261
    for path in ("/v1/messages", "/v1/import", "/v1/restore", "/mcp"):
        yield path, b"[" * 20_000 + b"]" * 20_000
    for path in ("/v1/import", "/v1/restore"):
        yield path, filled(b"[", b"{}", b"]")
        yield path, filled(b'{"messages":[', b"{}", b"]}")
        yield path, b'{"' + b"k" * 2**20 + b'":' + json.dumps({str(n): 1 for n in range(50_000)}).encode() + b"}"
        yield path, b"{}\n" * 2**20


@pytest.mark.slow
def test_the_worst_bodies_get_a_4xx_within_a_gigabyte(db):
    with served(db) as client:
        client.post("/v1/messages", params=ANA, json={"messages": ALLERGY}).raise_for_status()
        resource.prlimit(client.process.pid, resource.RLIMIT_DATA, (2**30, 2**30))
        for path, body in worst_bodies():
            reply = client.post(path, params={"user_id": "bo"}, content=body, headers=JSON)
            assert 400 <= reply.status_code < 500 and len(reply.content) < 10_000, (path, body[:40])
        peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{client.process.pid}/status").read_text())
        assert int(peak[1]) < 2**20 and client.get("/v1/users").json()["items"] == ["ana"]


@pytest.mark.slow
def test_a_flood_behind_a_slow_model_holds_up_nobody_else(db, server):
    server.script["extract"] = lambda call: server.release.wait(100) and None if "slow" in str(call.data) else None
    options = "--llm", "openai:slow", "--llm-base-url", f"{server.url}/v1"
    with served(db, *options) as client, ThreadPoolExecutor(61) as pool:
        notes = "\n\n".join(f"I am slow, note {number}." for number in range(200))
        flood = [pool.submit(client.post, "/v1/import", params={"user_id": "bo"}, content=notes)]
        eventually(lambda: len(server.calls) >= 3)
        for number in range(60):
            body = {"messages": f"I am slow {number}."}
            flood.append(pool.submit(client.post, "/v1/messages", params={"user_id": "bo"}, json=body))
        assert client.post("/v1/messages", params=ANA, json={"messages": ALLERGY}).json()["created"]
        assert ALLERGY in client.post("/v1/recall", params=ANA, json={"query": "What can I eat?"}).json()["text"]
        assert client.get("/health").is_success and not any(future.done() for future in flood)
        server.release.set()
        assert {future.result().status_code for future in flood} == {200}


def test_metadata_may_nest_up_to_the_limit_and_is_then_served(db):
    def nested(depth):
        return json.loads('{"a":' * depth + "1" + "}" * depth)

    with Memory(db) as memory, served(db) as client:
        memory.add("Hello", user_id="ana", metadata=nested(200))
        with pytest.raises(InputError, match="nested more than 200"):
            memory.add("Hello again", user_id="ana", metadata=nested(201))
        assert client.get("/v1/messages", params=ANA).json()["items"][0]["metadata"] == nested(200)
        memory.restore(memory.export(user_id="ana"), user_id="copy")


def test_requests_that_wait_give_up_their_places_to_other_users():
    turns, started = Turns(), []

    async def request(user, everyone_in):
        async with turns.of(user, "POST", "/v1/recall"):
            started.append(user)
            await everyone_in.wait()

    async def crowd(users):
        everyone_in = asyncio.Barrier(len(users))
        await asyncio.wait_for(asyncio.gather(*(request(user, everyone_in) for user in users)), 60)

    users = [f"u{number}" for number in range(10)]
    asyncio.run(crowd(users))
    assert started == users
