"""Joins the labels in `data/labels` to the people's text that they describe, which is not part of this project."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path

import corpus
from corpus import Mark, Marked, Statement

from rootwise.records import fingerprint

# The sources in which people talk to each other, and not to an assistant.
CHATS = ("realtalk", "personachat", "topical_chat", "ccpe")


def digest(text: str, before: str | None) -> str:
    return fingerprint(before or "", text)[:16]


def label_line(line: str) -> tuple[str, str, list[Mark]]:
    key, source, *parts = corpus.fields(line, 2)
    marks = []
    for part in parts:
        span, _, label = part.partition(" ")
        start, end = map(int, span.split("-"))
        marks.append(Mark(start, end, corpus.tags(label.removesuffix(" +")) | {"joins": {label.endswith(" +")}}))
    return key, source, marks


def load(*paths: Path) -> dict[str, tuple[str, str]]:
    """The text and the turn before, by digest, from folders of messages and from suites of chats."""
    turns = (turn for path in paths for turn in (_in_folder(path) if path.is_dir() else _in_suite(path)))
    return {digest(text, before): (text, before or "") for text, before in turns}


def _in_folder(folder: Path) -> Iterator[tuple[str, str | None]]:
    for path in sorted(folder.glob("*.jsonl.gz")):
        for row in map(json.loads, gzip.decompress(path.read_bytes()).splitlines()):
            yield row["text"], row["before"]


def _in_suite(path: Path) -> Iterator[tuple[str, str | None]]:
    for user in json.loads(gzip.decompress(path.read_bytes()))["users"]:
        for session in user["sessions"]:
            texts = [message["content"] for message in session["messages"]]
            yield from zip(texts, [None, *texts], strict=False)


def labelled(texts: dict[str, tuple[str, str]], split: str) -> Iterator[tuple[str, Marked]]:
    """Each labelled message of a split, after the name of its source."""
    for key, source, marks in corpus.read("labels", split, label_line):
        if key not in texts:
            raise LookupError(f"The message {key} of {source} is labelled, but is not among the texts given.")
        text, before = texts[key]
        yield source, Marked(text, marks, before)


def read_alone(texts: dict[str, tuple[str, str]]) -> list[Statement]:
    """People's statements, each with what it is worth when read by itself."""
    return [row._replace(text=quoted(texts, row.text)) for row in corpus.read("labels", "alone", corpus.alone)]


def quoted(texts: dict[str, tuple[str, str]], reference: str) -> str:
    """The words that `DIGEST START-END` refers to."""
    key, span = reference.split()
    start, end = map(int, span.split("-"))
    return texts[key][0][start:end]
