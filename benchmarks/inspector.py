"""How long the inspector takes to show the profile, for a small tree and a large one: `python benchmarks/inspector.py`.

The trees are made of copies of one history's messages and leaves.
"""

import json
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from speed import milliseconds, show

from rootwise import Memory

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "tests"))

from browsing import chromium, tab  # noqa: E402
from serving import served  # noqa: E402

OPENINGS = 6


def enlarged(export: list[dict], leaves: int) -> Iterator[dict]:
    messages = [record for record in export if record["type"] == "message"]
    found = [record for record in export if record.get("level") == "leaf" and record["status"] == "active"]
    yield export[0]
    for copy in range(-(-leaves // len(found))):
        yield from (m | {"id": f"{m['id']}-{copy}", "seq": m["seq"] + copy * len(messages)} for m in messages)
    for position in range(leaves):
        copy, place = divmod(position, len(found))
        sources = [source | {"message_id": f"{source['message_id']}-{copy}"} for source in found[place]["sources"]]
        yield found[place] | {"id": f"l_{position:012x}", "position": position, "sources": sources, "links": []}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Memory(db := Path(folder) / "m.db") as memory, chromium() as browser:
        memory.import_chats(HERE / "data" / "tomas.jsonl", user_id="tomas")
        export = list(map(json.loads, memory.export(user_id="tomas")))
        for leaves in (200, 20_000):
            records = list(enlarged(export, leaves))
            records.append({"type": "end", "records": len(records)})
            memory.restore(map(json.dumps, records), user_id=f"u{leaves}")
            with served(db, "--user", f"u{leaves}") as server:
                times = []
                for _ in range(OPENINGS):
                    with tab(browser, server.url) as page:
                        times += milliseconds(lambda p: (p.goto("/"), p.wait_for_selector(".card .text")), [page])
            show(f"{leaves:,} leaves", {"first opening, ms": times[0], "later, ms": statistics.median(times[1:])})


if __name__ == "__main__":
    main()
