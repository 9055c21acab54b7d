"""Whether three ratings carry over to like requests, and to no others: `python benchmarks/ratings.py`."""

import json
import tempfile
from pathlib import Path

from rootwise import Memory

DATA = Path(__file__).parent / "data"


def main() -> None:
    cases = json.loads((DATA / "ratings.json").read_text(encoding="utf-8"))
    counts = dict.fromkeys(["like requests", "right before", "right after", "other requests", "changed"], 0)
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder) / "memory.db") as memory:
        memory.import_chats(DATA / "tomas.jsonl", user_id="unrated")
        export, said = memory.export(user_id="unrated"), memory.messages(user_id="unrated")

        def recalled(query: str, user_id: str) -> set[str]:
            context = memory.recall(query, user_id=user_id, now=said[-1].at)
            return {source.message_id for item in context.items for source in item.sources}

        for number, case in enumerate(cases):
            user, helpful = f"rated {number}", case["helpful"]
            [target] = [message.id for message in said if case["words"] in message.content]
            memory.restore(export, user_id=user)
            for query in case["rated"]:
                memory.feedback(query, target, helpful=helpful, user_id=user)
            for query in case["unseen"]:
                counts["like requests"] += 1
                counts["right before"] += (target in recalled(query, "unrated")) == helpful
                counts["right after"] += (target in recalled(query, user)) == helpful
            for query in (other["unseen"][0] for other in cases if other is not case):
                counts["other requests"] += 1
                counts["changed"] += recalled(query, user) != recalled(query, "unrated")
    print(*(f"{name}: {count}" for name, count in counts.items()), sep="\n")


if __name__ == "__main__":
    main()
