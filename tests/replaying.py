"""A strong model's recorded replies on the demo history. To record anew: `python tests/replaying.py URL [MODEL]`."""

import json
import os
import sys
import tempfile
from pathlib import Path

import httpx
from model_server import ModelServer, Raw
from support import WordEmbedder

from rootwise.cli.demo import HISTORY, REQUEST, USER
from rootwise.records import fingerprint

RECORDING = Path(__file__).parent / "recordings" / "demo.json"


def key(call):
    return f"{call.task}-{fingerprint(*(message['content'] for message in call.body['messages']))[:12]}"


def play(server, db):
    """Imports the history and asks its request. Returns the nodes, the report and the answer."""
    with server.memory(db, embedder=WordEmbedder(), model_timeout=3600, model_route_timeout=3600) as memory:
        report = memory.import_chats(HISTORY, user_id=USER)
        answer = memory.ask(REQUEST, user_id=USER, budget=300, now=memory.messages(user_id=USER)[-1].at)
        return memory.nodes(user_id=USER, history=True), report, answer


def record(url, model="any"):
    def forward(call):
        headers = {"Authorization": f"Bearer {os.environ.get('RECORDING_API_KEY', 'none')}"}
        reply = httpx.post(f"{url}/chat/completions", json=call.body | {"model": model}, headers=headers, timeout=3600)
        replies[key(call)] = reply.raise_for_status().json()["choices"][0]["message"]["content"]
        return Raw(replies[key(call)])

    replies = {}
    with ModelServer() as server, tempfile.TemporaryDirectory() as folder:
        server.script["*"] = forward
        play(server, Path(folder) / "memory.db")
    RECORDING.parent.mkdir(exist_ok=True)
    RECORDING.write_text(json.dumps(replies, indent=1, sort_keys=True, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    record(*sys.argv[1:])
