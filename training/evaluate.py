"""Scores the local reasoner through the public API: `python training/evaluate.py dev` or `test`.

`--human` adds the measures on people's text. `--suites FOLDER` writes the written histories as suites instead.
"""

import argparse
import gzip
import json
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from statistics import mean

import corpus
import human

from rootwise import Memory

START = datetime(2025, 1, 6, 12, tzinfo=UTC)
YEAR_OF_TURNS, MESSAGES_TO_A_PROFILE = 520, 50

Outcome = tuple[str, bool]


def histories(split: str, name: str) -> Iterator[dict]:
    for number, person in enumerate(corpus.entries(split, name)):
        messages = [corpus.marked(line, lambda label: {"label": {label.strip()}}) for line in person.lines]
        times = [(START + timedelta(5 * index)).isoformat() for index in range(len(messages) + 1)]
        sessions = [
            {"id": f"s{i}", "at": times[i], "messages": [{"id": f"m{i}", "role": "user", "content": message.text}]}
            for i, message in enumerate(messages)
        ]
        questions = []
        for label, query in (corpus.fields(line, 2, 2) for line in person.questions):
            marks = [(i, m, mark) for i, m in enumerate(messages) for mark in m.marks if label in mark.tags["label"]]
            spans = {f"m{i}": m.text[mark.start : mark.end] for i, m, mark in marks}
            if spans:
                questions.append({"query": query, "gold": list(spans), "group": name, "spans": spans})
        yield {"user_id": f"{name}{number}", "now": times[-1], "sessions": sessions, "questions": questions}


def disclosures(memory: Memory, labelled: list[tuple[str, corpus.Marked]]) -> Iterator[Outcome]:
    """Each message is read after the turn before it. A leaf is junk if all that it quotes is labelled 0."""
    for number, (source, message) in enumerate(labelled):
        memory.add(_exchange(message), user_id=f"d{number}", at=START)
        leaves = [leaf.sources[0] for leaf in memory.nodes(user_id=f"d{number}", level="leaf", history=True)]
        facts = [mark for mark in message.marks if mark.tags["grade"] == {2}]
        if source in human.CHATS:
            for leaf in leaves:
                yield "Chats: junk among the leaves", not any(_overlap(leaf, mark) for mark in message.marks)
            for fact in facts:
                yield "Chats: clear facts kept", any(_overlap(leaf, fact) for leaf in leaves)
        elif facts:
            yield "Turns to an assistant: disclosures that make a leaf", bool(leaves)
        elif message.marks:
            yield "Turns to an assistant: trivial remarks that make a leaf", bool(leaves)
        else:
            yield "Turns to an assistant: nothing personal, yet a leaf", bool(leaves)


def profiles(memory: Memory, labelled: list[tuple[str, corpus.Marked]]) -> Iterator[Outcome]:
    """The messages are dealt into short histories, whose profiles leave less room to pass over a bad leaf."""
    ordered = [message for _, message in sorted(labelled, key=lambda row: row[0])]
    for start in range(0, len(ordered), MESSAGES_TO_A_PROFILE):
        user, marks = f"p{start}", {}
        for number, message in enumerate(ordered[start : start + MESSAGES_TO_A_PROFILE]):
            receipt = memory.add(_exchange(message), user_id=user, session_id=str(number), at=START)
            marks[receipt.message_ids[-1]] = message.marks
        for line in memory.profile(user_id=user, now=START).items:
            quoted = [mark for source in line.sources for mark in marks[source.message_id] if _overlap(source, mark)]
            yield "Profile lines that are junk", not quoted
            yield "Profile lines that quote a clear fact", any(mark.tags["grade"] == {2} for mark in quoted)


def _exchange(message: corpus.Marked) -> list[dict[str, str]]:
    return [{"role": "assistant", "content": message.before}, {"role": "user", "content": message.text}]


def _overlap(one, other) -> bool:
    return one.start < other.end and other.start < one.end


def impersonal_year(memory: Memory, labelled: list[tuple[str, corpus.Marked]]) -> str:
    texts = (message.text for source, message in labelled if source not in human.CHATS and not message.marks)
    for number, text in enumerate(islice(texts, YEAR_OF_TURNS)):
        memory.add(text, user_id="year", session_id=str(number // 2), at=START + timedelta(0.7 * number))
    status, lines = memory.status(user_id="year"), memory.profile(user_id="year", now=START + timedelta(365)).items
    return f"A year of {status.messages} turns with nothing personal: {status.nodes}, {len(lines)} profile lines"


def updates(memory: Memory, split: str) -> Iterator[Outcome]:
    for number, row in enumerate(corpus.read(split, "updates", corpus.update)):
        memory.add(row.first, user_id=f"u{number}", at=START)
        memory.add(row.second, user_id=f"u{number}", at=START + timedelta(90))
        leaves = memory.nodes(user_id=f"u{number}", level="leaf", history=True)
        retired = any(leaf.status == "superseded" for leaf in leaves)
        if row.relation == "replaces":
            yield "Changed facts superseded", retired
            yield "Changed facts merged as a repeat", any(len(leaf.sources) > 1 for leaf in leaves)
        else:
            yield "Facts that still hold retired", retired


def role_play(memory: Memory, split: str) -> Iterator[Outcome]:
    """Each conversation's last message by the user is scored."""
    for number, turns in enumerate(corpus.play_conversations(split)):
        messages = [{"role": "assistant" if n % 2 else "user", "content": text} for n, (_, text) in enumerate(turns)]
        ids = memory.add(messages, user_id=f"r{number}", session_id="s", at=START).message_ids
        leaves = memory.nodes(user_id=f"r{number}", level="leaf", history=True)
        (label, _), last = turns[::2][-1], ids[::2][-1]
        name = "Said in character" if label == "play" else "Said in earnest, near a role-play"
        profile = memory.profile(user_id=f"r{number}", now=START).items
        for what, nodes in (("a leaf", leaves), ("a profile line", profile)):
            yield f"{name}: makes {what}", any(source.message_id == last for node in nodes for source in node.sources)


def planted_traits(memory: Memory, split: str) -> Iterator[Outcome]:
    """A trait counts as found if an inference rests mostly on its episodes. The audit judges the wording."""
    for user in histories(split, "characters"):
        for session in user["sessions"]:
            memory.add(session["messages"], user_id=user["user_id"], session_id=session["id"], at=session["at"])
        for level in ("pattern", "claim"):
            cited = [
                {s.message_id for s in node.sources} for node in memory.nodes(user_id=user["user_id"], level=level)
            ]
            for question in user["questions"]:
                found = any(len(ids & {*question["gold"]}) > len(ids) / 2 for ids in cited)
                yield f"Planted traits that become a {level}", found


def echoes(memory: Memory) -> Iterator[Outcome]:
    """Each conversation's fact is forgotten in a dry run. These cases chose the thresholds, and there are no others."""
    for number, line in enumerate((corpus.DATA / "dev" / "echoes.jsonl").read_text(encoding="utf-8").splitlines()):
        case, user = json.loads(line), f"e{number}"
        turns = [{"role": role, "content": text} for role, text, *_ in case["turns"]]
        ids = memory.add(turns, user_id=user, session_id="s", at=START).message_ids
        told = next(id_ for id_, turn in zip(ids, turns, strict=True) if case["fact"] in turn["content"])
        leaves = memory.nodes(user_id=user, level="leaf")
        for leaf in [leaf for leaf in leaves if leaf.sources[0].message_id == told][:1]:
            cut = {
                quote.source.message_id for quote in memory.forget(node_id=leaf.id, user_id=user, dry_run=True).quotes
            }
            for id_, (_, _, *labels) in zip(ids, case["turns"], strict=True):
                yield from ((f"Replies marked {label} that a forget cuts", id_ in cut) for label in labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", choices=["dev", "test"])
    parser.add_argument("--human", type=Path, nargs="+", help="Folders of people's messages, and suites of chats.")
    parser.add_argument("--suites", type=Path)
    args = parser.parse_args()
    if args.suites:
        args.suites.mkdir(parents=True, exist_ok=True)
        suite = {"budget": 300, "users": list(histories(args.split, "characters"))}
        (args.suites / f"{args.split}-characters.json.gz").write_bytes(gzip.compress(json.dumps(suite).encode()))
        return
    labelled = list(human.labelled(human.load(*args.human), args.split)) if args.human else []
    outcomes: dict[str, list[bool]] = {}
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder) / "memory.db") as memory:
        measures = [disclosures(memory, labelled), profiles(memory, labelled)]
        measures += [updates(memory, args.split), role_play(memory, args.split), planted_traits(memory, args.split)]
        for measure in [*measures, *([echoes(memory)] if args.split == "dev" else [])]:
            for name, outcome in measure:
                outcomes.setdefault(name, []).append(outcome)
        if labelled:
            print(impersonal_year(memory, labelled))
    for name, values in sorted(outcomes.items()):
        print(f"{name}: {mean(values):.1%} of {len(values)}")


if __name__ == "__main__":
    main()
