"""Speed and memory beside Mem0, in one run: `python benchmarks/speed.py locomo10.json`.

All ten LoCoMo histories become one user of 5,882 messages. For ten times that, each copy has some words replaced, so
that it makes new leaves and vectors. Every timed query is new.
"""

import argparse
import json
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

from rootwise import Memory
from rootwise.evals.rival import close_mem0, open_mem0

START = datetime(2015, 1, 1, tzinfo=UTC)
SAMPLES = 200
REQUESTS = ["What should I cook on day {}?", "Plan me a trip of {} days.", "Suggest a gift for about {} euros."]


def read(path: Path) -> tuple[list[list[dict]], list[str]]:
    sessions, questions = [], []
    for history in json.loads(path.read_text(encoding="utf-8")):
        chat = history["conversation"]
        for turns in (value for value in chat.values() if isinstance(value, list)):
            roles = ["user" if turn["speaker"] == chat["speaker_a"] else "assistant" for turn in turns]
            sessions.append([{"role": role, "content": turn["text"]} for role, turn in zip(roles, turns, strict=True)])
        questions += [pair["question"] for pair in history["qa"]]
    return sessions, list(dict.fromkeys(questions))


def varied(sessions: list[list[dict]], seed: int) -> Iterator[list[dict]]:
    rng = random.Random(seed)
    vocabulary = sorted(
        {word for session in sessions for m in session for word in m["content"].split() if word.isalpha()}
    )

    def reworded(text: str) -> str:
        return " ".join(rng.choice(vocabulary) if len(w) > 3 and rng.random() < 0.3 else w for w in text.split())

    return ([message | {"content": reworded(message["content"])} for message in session] for session in sessions)


def milliseconds(action: Callable[[object], object], inputs: Iterable) -> list[float]:
    times = []
    for value in inputs:
        started = time.perf_counter()
        action(value)
        times.append(1000 * (time.perf_counter() - started))
    return times


def in_new_process(code: str) -> float:
    timed = f"import time; started = time.perf_counter()\n{code}\nprint(time.perf_counter() - started)"
    run = [sys.executable, "-c", f"import os; os.environ['MEM0_TELEMETRY'] = 'False'\n{timed}"]
    return statistics.median(float(subprocess.check_output(run)) for _ in range(3))


def measure(memory: Memory, db: Path, queries: Iterator[str], fresh: list[dict], day: int) -> dict[str, float]:
    def recall(query: str) -> None:
        memory.recall(query, user_id="u")

    recall("Warm the index.")
    warm, adds, after = [], [], []
    for number, message in enumerate(fresh):
        at = START + timedelta(day, hours=number)
        adds += milliseconds(lambda m, at=at: memory.add(m, user_id="u", at=at), [message])
        after += milliseconds(recall, [next(queries)])
        warm += milliseconds(recall, [next(queries)])
    first = f"import rootwise; rootwise.Memory({str(db)!r}).recall('Where do I live?', user_id='u')"
    return {
        "messages": memory.status(user_id="u").messages,
        "leaves": memory.status(user_id="u").nodes["leaf"],
        "recall p50, ms": statistics.median(warm),
        "recall p50 straight after an add, ms": statistics.median(after),
        "one add, mean, ms": statistics.mean(adds),
        "first recall of a new process, s": in_new_process(first),
        "peak memory, MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


def show(title: str, figures: dict[str, float]) -> None:
    print(title, *(f"  {name}: {value:,.2f}" for name, value in figures.items()), sep="\n", flush=True)


def measure_mem0(sessions: list[list[dict]], queries: list[str]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        mem0 = open_mem0(Path(folder))
        mem0.add("Load the encoder.", user_id="other", infer=False)
        spent = milliseconds(lambda session: mem0.add(session, user_id="u", infer=False), sessions)
        searches = milliseconds(lambda query: mem0.search(query, filters={"user_id": "u"}), queries)
        close_mem0(mem0)
    rate = 1000 * sum(map(len, sessions)) / sum(spent)
    return {"ingest, messages/s": rate, "search p50, ms": statistics.median(searches)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--copies", type=int, default=10)
    args = parser.parse_args()
    sessions, questions = read(args.locomo)
    asked = questions[: 4 * SAMPLES - 198] + [request.format(n) for request in REQUESTS for n in range(2, 68)]
    random.Random(0).shuffle(asked)
    queries, count = iter(asked), sum(map(len, sessions))
    said = [message for session in varied(sessions, -1) for message in session if message["role"] == "user"]
    # Just before our run of the same size, and in a process of its own so that the peak memory is ours.
    with ProcessPoolExecutor(1) as pool:
        show("Mem0", pool.submit(measure_mem0, sessions, asked[:SAMPLES]).result())
    with tempfile.TemporaryDirectory() as name:
        db = Path(name) / "memory.db"
        with Memory(db) as memory:
            memory.add("Load the encoder.", user_id="other")
            for copy in range(args.copies):
                numbered = enumerate(varied(sessions, copy) if copy else sessions, copy * len(sessions))
                spent = milliseconds(
                    lambda s: memory.add(s[1], user_id="u", session_id=str(s[0]), at=START + timedelta(s[0])), numbered
                )
                if copy in (0, args.copies - 1):
                    figures = measure(memory, db, queries, said[copy * SAMPLES :][:SAMPLES], (copy + 1) * len(sessions))
                    show("rootwise", {"ingest, messages/s": 1000 * count / sum(spent)} | figures)
    imports = ["import rootwise", "from rootwise import Memory", "import mem0"]
    show("Seconds to", {code: in_new_process(code) for code in imports})


if __name__ == "__main__":
    main()
