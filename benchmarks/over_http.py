"""Recall over HTTP beside Hindsight: `python benchmarks/over_http.py locomo10.json HINDSIGHT_URL`.

Start Hindsight yourself, on loopback, with no LLM, its ONNX embedder on our MiniLM and its `rrf` reranker. All ten
LoCoMo histories become one user in each system, and the two take turns at each query.
"""

import argparse
import statistics
import sys
import tempfile
import uuid
from datetime import timedelta
from pathlib import Path

import httpx
from speed import SAMPLES, START, milliseconds, read, show

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from serving import served


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("hindsight")
    args = parser.parse_args()
    sessions, questions = read(args.locomo)
    bank = f"{args.hindsight}/v1/default/banks/{uuid.uuid4().hex}/memories"
    with (
        tempfile.TemporaryDirectory() as folder,
        served(Path(folder) / "m.db") as ours,
        httpx.Client(timeout=600) as http,
    ):
        for number, session in enumerate(sessions):
            at = (START + timedelta(number)).isoformat()
            ours.post("/v1/messages?user_id=u", json={"messages": session, "session_id": str(number), "at": at})
            http.post(
                bank, json={"items": [{"content": m["content"], "timestamp": at} for m in session]}
            ).raise_for_status()
        calls = {
            "rootwise": lambda query: ours.post("/v1/recall?user_id=u", json={"query": query}).raise_for_status(),
            "Hindsight": lambda query: http.post(
                f"{bank}/recall", json={"query": query, "max_tokens": 1500}
            ).raise_for_status(),
        }
        times = {name: [] for name in calls}
        for query in questions[:SAMPLES]:
            for name, call in calls.items():
                times[name] += milliseconds(call, [query])
    show("Recall p50, ms", {name: statistics.median(own) for name, own in times.items()})


if __name__ == "__main__":
    main()
