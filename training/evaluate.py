"""Scores the local reasoner through the public API: `python training/evaluate.py dev` or `test`.

With `--suites FOLDER` it writes the split's histories as evidence-recall suites instead.
"""

import argparse
import gzip
import json
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean

import corpus

from rootwise import Memory

START = datetime(2025, 1, 6, 12, tzinfo=UTC)


def histories(split: str, name: str) -> Iterator[dict]:
    for number, person in enumerate(corpus.entries(split, name)):
        messages = [corpus.marked(line) for line in person.lines]
        times = [(START + timedelta(5 * index)).isoformat() for index in range(len(messages) + 1)]
        sessions = [
            {"id": f"s{i}", "at": times[i], "messages": [{"id": f"m{i}", "role": "user", "content": message.text}]}
            for i, message in enumerate(messages)
        ]
        questions = []
        for label, query in (line.split(" | ", 1) for line in person.questions):
            gold = {
                f"m{i}": m.text[k.start : k.end] for i, m in enumerate(messages) for k in m.marks if k.label == label
            }
            span = {"span": next(iter(gold.values()))} if len(gold) == 1 else {}
            questions += [{"query": query, "gold": list(gold), "group": name, **span}] * bool(gold)
        yield {"user_id": f"p{number}", "now": times[-1], "sessions": sessions, "questions": questions}


def disclosures(memory: Memory, split: str) -> Iterator[tuple[str, bool]]:
    for number, line in enumerate(corpus.lines(split, "disclosure")):
        text, marks = corpus.marked(line)
        memory.add(text, user_id=f"d{number}")
        spans = [source for leaf in memory.nodes(user_id=f"d{number}", level="leaf") for source in leaf.sources]
        if marks:
            yield (
                "Real disclosures that make a leaf",
                any(s.start < m.end and m.start < s.end for s in spans for m in marks),
            )
        else:
            yield "Junk that makes a leaf", bool(spans)


def updates(memory: Memory, split: str) -> Iterator[tuple[str, bool]]:
    for number, (relation, _, _, first, second) in enumerate(corpus.rows(split, "updates", 5)):
        memory.add(first, user_id=f"u{number}", at=START)
        receipt = memory.add(second, user_id=f"u{number}", at=START + timedelta(90))
        yield (
            "Changed facts superseded" if relation == "replaces" else "Facts that still hold retired",
            bool(receipt.superseded),
        )


def activations(memory: Memory, split: str) -> Iterator[tuple[str, bool]]:
    neutral = [text for _, text in corpus.rows(split, "queries", 2)]
    for user in histories(split, "deciders"):
        for session in user["sessions"]:
            memory.add(session["messages"], user_id=user["user_id"], session_id=session["id"], at=session["at"])
        asked = [("Neutral requests", text) for text in neutral]
        for kind, text in asked + [("Decided requests", question["query"]) for question in user["questions"]]:
            context = memory.recall(text, user_id=user["user_id"], now=user["now"])
            yield f"{kind} that activate a root memory", any(item.level == "root_memory" for item in context.items)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", choices=["dev", "test"])
    parser.add_argument("--suites", type=Path)
    args = parser.parse_args()
    if args.suites:
        args.suites.mkdir(parents=True, exist_ok=True)
        for name in ("deciders", "characters"):
            suite = {"budget": 300, "users": list(histories(args.split, name))}
            (args.suites / f"{args.split}-{name}.json.gz").write_bytes(gzip.compress(json.dumps(suite).encode()))
        return
    outcomes: dict[str, list[bool]] = {}
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder) / "memory.db") as memory:
        for measure in (disclosures, updates, activations):
            for name, outcome in measure(memory, args.split):
                outcomes.setdefault(name, []).append(outcome)
    for name, values in sorted(outcomes.items()):
        print(f"{name}: {mean(values):.1%} of {len(values)}")


if __name__ == "__main__":
    main()
