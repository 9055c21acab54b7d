"""Many users, clients and workers on loopback: `python benchmarks/scale.py`. It starts PostgreSQL and Redis itself."""

import argparse
import http.client
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from speed import milliseconds, show

from rootwise import Memory

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "tests"))

from model_server import ModelServer  # noqa: E402
from services import Postgres, Redis  # noqa: E402
from serving import ROOTWISE, served  # noqa: E402
from support import connected, eventually  # noqa: E402

CLIENTS, CACHE_MB, WAITING_USERS = 50, 128, 40
REQUESTS = [
    "What should I cook for {} guests?",
    "Plan me a trip of {} days.",
    "What did I say {} weeks ago about work?",
]


def request(rng: random.Random) -> str:
    return rng.choice(REQUESTS).format(rng.randrange(10**6))


def populate(db: str, lone_db: str, users: int) -> dict[str, float]:
    rng, times = random.Random(0), ([], [])
    with Memory(db) as crowded, Memory(lone_db) as lone:
        messages = lone.import_chats(HERE / "data" / "tomas.jsonl", user_id="u0").added
        lines = lone.export(user_id="u0")
        for number in range(users):
            crowded.restore(lines, user_id=f"u{number}")
        # In turn, so that a slow spell of the machine falls on both.
        for _ in range(300):
            for memory, own in zip((lone, crowded), times, strict=True):
                own += milliseconds(lambda m: m.recall(request(rng), user_id="u0"), [memory])
    if Path(db).exists():
        size = Path(db).stat().st_size
    else:
        with connected(db) as connection:
            connection.exec_driver_sql("ANALYZE")
            size = connection.exec_driver_sql("SELECT pg_database_size(current_database())").scalar()
    return {
        "one user's recall p50 alone, ms": statistics.median(times[0]),
        f"the same among {users:,} users, ms": statistics.median(times[1]),
        "stored bytes for each message": size / users / messages,
    }


def client(address: str, users: int, seed: int, until: float) -> list[tuple[float, int]]:
    """Four recalls to each add, each for a random user, with no pause between them."""
    rng, connection, outcomes = random.Random(seed), http.client.HTTPConnection(address, timeout=120), []
    while (started := time.monotonic()) < until:
        said = {"messages": f"I own {rng.randrange(10**6)} stamps.", "wait": False}
        route, body = ("recall", {"query": request(rng)}) if rng.random() < 0.8 else ("messages", said)
        path = f"/v1/{route}?user_id=u{rng.randrange(users)}"
        connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
        reply = connection.getresponse()
        reply.read()
        outcomes.append((1000 * (time.monotonic() - started), reply.status))
    connection.close()
    return outcomes


def load(db: str, users: int, seconds: int, workers: int) -> dict[str, float]:
    with (
        served(db, "--cache-mb", str(CACHE_MB // workers), "--workers", str(workers)) as server,
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        until, memory = time.monotonic() + seconds, {}
        running = [pool.submit(client, server.url.removeprefix("http://"), users, n, until) for n in range(CLIENTS)]
        for quarter in range(1, 5):
            time.sleep(max(0.0, until - seconds * (1 - quarter / 4) - time.monotonic()))
            resident = re.search(r"^process_resident_memory_bytes (\S+)", server.get("/metrics").text, re.MULTILINE)
            memory[f"one process's memory after quarter {quarter}, MB"] = float(resident[1]) / 2**20
        times, statuses = zip(*(outcome for future in running for outcome in future.result()), strict=True)
    percentiles = statistics.quantiles(times, n=100)
    figures = {"requests/s": len(times) / seconds, "p50, ms": percentiles[49], "p99, ms": percentiles[98]}
    return figures | {"requests": len(times), "replies other than 200": sum(s != 200 for s in statuses)} | memory


def flood(db: str) -> dict[str, float]:
    """One user imports and sends 40 adds to a model that takes 3 seconds a call, while another recalls."""
    rng = random.Random(0)
    with ModelServer() as model, ThreadPoolExecutor(41) as pool:
        with Memory(db) as memory:
            memory.import_chats(HERE / "data" / "tomas.jsonl", user_id="calm")
        model.script["*"] = lambda _: time.sleep(3)
        with served(db, "--llm", "openai:slow", "--llm-base-url", f"{model.url}/v1", "--router", "local") as server:

            def recall_p50(count: int) -> float:
                times = []
                for _ in range(count):
                    body = {"query": request(rng)}
                    times += milliseconds(lambda b: server.post("/v1/recall?user_id=calm", json=b), [body])
                    time.sleep(0.05)
                return statistics.median(times)

            idle = recall_p50(100)
            history = (HERE / "data" / "wanjiru.jsonl").read_bytes()
            pool.submit(server.post, "/v1/import?user_id=busy&filename=a.jsonl", content=history)
            for number in range(40):
                pool.submit(server.post, "/v1/messages?user_id=busy", json={"messages": f"I own {number} stamps."})
            flooded = recall_p50(200)
            server.process.kill()
    return {"idle recall p50, ms": idle, "during the flood, ms": flooded, "ratio": flooded / idle}


def drain_time(db: str, workers: int) -> float:
    with ExitStack() as stack:
        redis, model = stack.enter_context(Redis()), stack.enter_context(ModelServer())
        memory = stack.enter_context(Memory(db, broker=redis.url))
        model.script["*"] = lambda _: time.sleep(1)
        options = ["--db", db, "--broker", redis.url, "--llm", "openai:slow", "--llm-base-url", f"{model.url}/v1"]
        for _ in range(workers):
            process = stack.enter_context(subprocess.Popen([*ROOTWISE, "worker", *options, "--concurrency", "1"]))
            stack.callback(process.terminate)
        eventually(lambda: sum(c["cmd"] == "brpop" for c in redis.client.client_list()) == workers, 180)

        def drain(names: list[str]) -> None:
            for name in names:
                memory.add("I am vegan.", user_id=name, wait=False)
            for name in names:
                eventually(lambda name=name: not memory.status(user_id=name).pending, 600)

        drain([f"warm{number}" for number in range(3 * workers)])
        return milliseconds(drain, [[f"u{number}" for number in range(WAITING_USERS)]])[0] / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=1000)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--workers", type=int, default=1, help="Server processes, which share out the cache.")
    args = parser.parse_args()
    with Postgres() as postgres, tempfile.TemporaryDirectory() as folder:
        files = [str(Path(folder) / name) for name in ("crowded.db", "lone.db")]
        for name, (db, lone_db) in {"PostgreSQL": [postgres.database() for _ in files], "SQLite": files}.items():
            show(name, populate(db, lone_db, args.users) | load(db, args.users, args.seconds, args.workers))
        show("Another user's flood", flood(str(Path(folder) / "flood.db")))
        times = {f"{count} worker(s)": drain_time(postgres.database(), count) for count in (1, 4)}
        show(f"Seconds to understand a message from each of {WAITING_USERS} users, at one second a call", times)


if __name__ == "__main__":
    main()
