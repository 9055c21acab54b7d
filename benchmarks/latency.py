"""Cold loads, erasures and start-up: `python benchmarks/latency.py locomo10.json`.

It uses only the public API, so it also measures an earlier release when run with that release's Python.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from datetime import timedelta
from itertools import count
from pathlib import Path

from speed import REQUESTS, START, milliseconds, read, show

from rootwise import Memory

SAMPLES, OTHER_USERS = 15, 40


def fill(memory: Memory, user: str, sessions: list[list[dict]], size: int) -> list[str]:
    """Add about `size` messages, and return the ids of those that made a leaf."""
    stored = 0
    for number, session in enumerate(sessions):
        if stored < size:
            memory.add(session, user_id=user, session_id=str(number), at=START + timedelta(number))
            stored += len(session)
    return list(dict.fromkeys(leaf.sources[0].message_id for leaf in memory.nodes(user_id=user, level="leaf")))


def cold_and_warm(db: Path, sessions: list[list[dict]], questions: list[str]) -> dict[str, float]:
    with Memory(db) as memory:
        fill(memory, "u", sessions, 1000)
    asked = iter(text for n, question in enumerate(questions) for text in (question, REQUESTS[n % 3].format(n)))
    cold, warm = [], []
    for sample in range(2 * SAMPLES):
        with Memory(db) as memory:
            memory.recall("Open the store.", user_id="nobody")
            # An odd number of queries for each sample, so that questions and requests take turns at being first.
            first, *rest = milliseconds(
                lambda query: memory.recall(query, user_id="u"), [next(asked) for _ in range(5)]
            )
        if sample:
            cold, warm = [*cold, first], warm + rest
    first, later = statistics.median(cold), statistics.median(warm)
    return {"first recall, ms": first, "warm recall, ms": later, "ratio": first / later}


def erasures(memory: Memory, ids: list[str]) -> dict[str, float]:
    """Each is timed on a user who has just been recalled, and the recall after it is timed apart."""
    numbers, targets = count(), iter(ids[:: max(1, len(ids) // (2 * SAMPLES))])

    def recall(_: object = None) -> None:
        memory.recall(REQUESTS[0].format(next(numbers)), user_id="u")

    def edit(id_: str) -> None:
        memory.add({"id": id_, "role": "user", "content": f"I collect {next(numbers)} stamps."}, user_id="u")

    times: dict[str, list[float]] = {"forget": [], "edit": [], "the next recall": []}
    recall()
    for _ in range(SAMPLES):
        for name, action in (("forget", lambda id_: memory.forget(message_id=id_, user_id="u")), ("edit", edit)):
            times[name] += milliseconds(action, [next(targets)])
            times["the next recall"] += milliseconds(recall, [None])
    return {f"{name}, ms": statistics.median(own) for name, own in times.items()}


def whole_process(db: Path) -> dict[str, float]:
    def seconds(*arguments: str) -> float:
        command = [sys.executable, "-m", "rootwise", *arguments]
        return statistics.median(milliseconds(lambda _: subprocess.check_output(command), range(7))) / 1000

    recall = seconds("recall", REQUESTS[0].format(1), "--db", str(db), "--user", "u")
    return {"rootwise --help": seconds("--help"), "rootwise recall": recall}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    sessions, questions = read(parser.parse_args().locomo)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        show("A user with 1,000 messages", cold_and_warm(folder / "cold.db", sessions, questions))
        show("Seconds for the whole process", whole_process(folder / "cold.db"))
        for size, others in ((400, 0), (400, OTHER_USERS), (4000, 0)):
            with Memory(folder / f"{size}-{others}.db") as memory:
                ids = fill(memory, "u", sessions, size)
                for other in range(others):
                    memory.restore(memory.export(user_id="u"), user_id=f"other{other}")
                show(f"{size:,} messages, among {others} other users", erasures(memory, ids))


if __name__ == "__main__":
    main()
