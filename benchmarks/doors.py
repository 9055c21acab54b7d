"""What the proxy and the hook add to a recall: `python benchmarks/doors.py`."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

import httpx
from speed import milliseconds, show

from rootwise import Memory

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "tests"))

from serving import ROOTWISE, served  # noqa: E402
from support import eventually  # noqa: E402
from upstream import Upstream  # noqa: E402

SAMPLES = 60


def main() -> None:
    numbers = count()

    def request() -> str:
        return f"What should I cook for {next(numbers)} guests?"

    with tempfile.TemporaryDirectory() as folder, Upstream() as upstream, Memory(db := Path(folder) / "m.db") as memory:
        memory.import_chats(HERE / "data" / "tomas.jsonl", user_id="me")
        with served(db, "--upstream", upstream.url) as server, httpx.Client(trust_env=False) as http:

            def first_token(base: str) -> float:
                body = {"model": "m", "stream": True, "messages": [{"role": "user", "content": request()}]}
                started = time.perf_counter()
                with http.stream("POST", f"{base}/chat/completions", json=body) as reply:
                    arrivals = [time.perf_counter() for _ in reply.iter_raw()]
                return 1000 * (arrivals[0] - started)

            def hook(_: object) -> None:
                event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": folder, "prompt": request()}
                subprocess.check_output(
                    [*ROOTWISE, "hook", "--db", db, "--user", "me"], input=json.dumps(event).encode()
                )

            def recall(_: object) -> None:
                server.post("/v1/recall?user_id=me", json={"query": request(), "budget": 800})

            measures = {
                "a recall over HTTP": lambda: milliseconds(recall, [None])[0],
                "the first token, direct": lambda: first_token(upstream.url),
                "the first token, through the proxy": lambda: first_token(f"{server.url}/v1"),
                "a bare Python start": lambda: milliseconds(subprocess.check_call, [[sys.executable, "-c", ""]])[0],
                "the hook for a prompt": lambda: milliseconds(hook, [None])[0],
            }
            times = {name: [] for name in measures}
            for _ in range(SAMPLES):
                for name, measure in measures.items():
                    times[name].append(measure())
                    eventually(lambda: not memory.pending())
    show("Milliseconds, p50", {name: statistics.median(own) for name, own in times.items()})


if __name__ == "__main__":
    main()
