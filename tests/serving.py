"""A real `rootwise serve` process on a free loopback port."""

import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx
from support import eventually

ROOTWISE = [sys.executable, "-m", "rootwise"]


@contextmanager
def served(db, *options):
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder) / "log").open("w") as output:
        process = subprocess.Popen(
            [*ROOTWISE, "serve", "--db", db, "--port", "0", *options], stdout=output, stderr=output
        )
        try:
            eventually(lambda: "/mcp" in log.read_text() or process.poll() is not None)
            url = re.search(r"http://[\d.]+:\d+", log.read_text())
            assert url, log.read_text()
            with httpx.Client(base_url=url[0], timeout=120, trust_env=False) as client:
                client.url, client.log, client.process, client.db = url[0], log, process, db
                yield client
        finally:
            process.terminate()
            process.wait()


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}
