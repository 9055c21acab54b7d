"""Reads the model-written files in `data/`, whose formats `data/README.md` describes. A malformed line is an error."""

import random
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

from rootwise.models.judge import RELATIONS, VERDICTS
from rootwise.models.reviewer import Worth
from rootwise.models.tagger import outputs

DATA = Path(__file__).parent / "data"
QUERY_TYPES = ("fact", "request", "character", "neutral", "resumes")
_MARK = re.compile(r"\{\{((?:(?!\{\{).)+?)::([^{}:]+?)\}\}", re.DOTALL)
_VALUES = outputs(())

Parsed = TypeVar("Parsed")
# For some of the tagger's outputs, the values that count as right.
Tags = dict[str, set[object]]


class Mark(NamedTuple):
    start: int
    end: int
    tags: Tags


class Marked(NamedTuple):
    """A message, the turn before it, and the parts that reveal something. `rest` labels all other parts."""

    text: str
    marks: list[Mark]
    before: str = ""
    rest: frozenset[int] = frozenset({0})


class Entry(NamedTuple):
    heading: list[str]
    lines: list[str]
    questions: list[str]


class Statement(NamedTuple):
    """A leaf read by itself, and the verdicts that count as right for it. Its area and its trait may be unknown."""

    text: str
    worths: set[str]
    area: str | None = None
    trait: str | None = None


class Update(NamedTuple):
    relation: str
    first_attribute: str
    second_attribute: str
    first: str
    second: str


def read(split: str, name: str, parse: Callable[[str], Parsed]) -> list[Parsed]:
    """Each line of the files whose names start with `name`, parsed."""
    if not (paths := sorted((DATA / split).glob(f"{name}*.txt"))):
        raise FileNotFoundError(f"There is no {name}*.txt in {DATA / split}.")
    parsed = []
    for path in paths:
        for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1):
            try:
                if line.strip():
                    parsed.append(parse(line.replace("\\n", "\n")))
            except ValueError as error:
                raise ValueError(f"{path}, line {number}: {error}") from None
    return parsed


def fields(line: str, least: int, most: int | None = None) -> list[str]:
    found = [field.strip() for field in line.split(" | ")]
    if not least <= len(found) <= (most or len(found)) or not all(found):
        raise ValueError(f"it has {len(found)} field(s), or an empty one")
    return found


def one_of(value: str, known: tuple) -> str:
    if value not in known:
        raise ValueError(f"{value!r} is not one of {', '.join(known)}")
    return value


def tags(label: str) -> Tags:
    """`1`, or the tags of a lasting fact such as `state health 3 passing`."""
    if label.strip() == "1":
        return {"grade": {1}}
    kind, area, weight, *flags = label.split()
    found: Tags = {
        "grade": {2},
        "kind": {one_of(kind, _VALUES["kind"])},
        "area": {one_of(area, _VALUES["area"])},
        "weight": {int(one_of(weight, ("1", "2", "3")))},
        "other": {False},
        "passing": {False},
        "emotion": {"none"},
        "attribute": {"none"},
    }
    for flag in flags:
        if flag in ("other", "passing"):
            found[flag] = {True}
        elif flag.startswith("="):
            found["attribute"] = {one_of(flag[1:], _VALUES["attribute"])}
        else:
            found["emotion"] = {one_of(flag, _VALUES["emotion"])}
    return found


def ungraded_tags(label: str) -> Tags:
    """Tags from the files that name no attribute, and that do not tell a lasting fact from an anecdote."""
    found = tags(label)
    if found["weight"] == {1}:
        found["grade"] = {1, 2}
    if found["other"] == {False} and found["weight"] != {1} and found["area"] != {"health"}:
        del found["attribute"]
    elif found["area"] <= {"family", "home"}:
        found["attribute"] = {"none", "household", "partner"}
    return found


def marked(line: str, read_tags: Callable[[str], Tags] = tags) -> Marked:
    before, _, line = line.rpartition(" ==> ")
    text, marks, position = "", [], 0
    for match in _MARK.finditer(line):
        text += line[position : match.start()]
        marks.append(Mark(len(text), len(text) + len(match[1]), read_tags(match[2])))
        text, position = text + match[1], match.end()
    text += line[position:]
    if re.search(r"::[\w= ]+\}", text + before):
        raise ValueError("a mark is broken")
    return Marked(text, marks, before)


def update(line: str) -> Update:
    relation, first, second, *statements = fields(line, 5, 5)
    known = ("-", *_VALUES["attribute"][1:])
    return Update(one_of(relation, RELATIONS), one_of(first, known), one_of(second, known), *statements)


def bears(line: str) -> tuple[Tags, str, list[str]]:
    label, statement, *requests = fields(line, 3)
    return ungraded_tags(label), statement, requests


def note(line: str) -> tuple[str, str, list[str]]:
    """The note that should decide, the one that lures, and the requests."""
    kind, decider, lure, *requests = fields(line, 5, 5)
    one_of(kind, ("goal", "motive", "state", "identity", "means", "fit"))
    return decider, lure, requests


def instruction(line: str) -> tuple[str, str, list[str]]:
    applies, text, *requests = fields(line, 2)
    return one_of(applies, _VALUES["applies"]), text, requests


def query(line: str) -> tuple[str, str]:
    kind, text = fields(line, 2, 2)
    return one_of(kind, QUERY_TYPES), text


def play_turn(line: str) -> tuple[str, str]:
    label, text = fields(line, 2, 2)
    return one_of(label, ("play", "real", "exits")), text


def play_conversations(split: str) -> list[list[tuple[str, str]]]:
    """The labelled turns of each conversation. The user speaks first."""
    return [list(map(play_turn, entry.lines)) for entry in entries(split, "play")]


def entries(split: str, name: str) -> list[Entry]:
    """Entries whose headings start alike are one, so a later file can add examples to an earlier file's entry."""
    found: dict[str, Entry] = {}
    opened: list[Entry] = []

    def take(line: str) -> None:
        if line.startswith("# "):
            heading = fields(line[2:], 1)
            opened.append(found.setdefault(heading[0], Entry(heading, [], [])))
        elif not opened:
            raise ValueError("it comes before the first heading")
        elif line.startswith("? "):
            opened[-1].questions.append(line[2:])
        else:
            opened[-1].lines.append(line)

    read(split, name, take)
    return list(found.values())


def stated_facts() -> list[tuple[str, Tags]]:
    """The training statements that bear on later requests, each with its tags."""
    found = [(text, tags) for tags, text, _ in read("train", "bears", bears)]
    for entry in entries("train", "circumstances"):
        found += [(text, ungraded_tags(entry.heading[-1])) for text in entry.lines]
    return found


def written_updates() -> list[Update]:
    """All the training pairs that were written out one by one."""
    names = ("updates", "implied", "denials", "rivals", "contrasts")
    return [row for name in names for row in read("train", name, update)]


def framed_updates(each: int, rng: random.Random) -> list[Update]:
    """Updates made by filling in `frames*.txt`."""

    def fill(frames: list[str], value: str) -> str:
        return rng.choice(frames).format(value) + rng.choice([".", ".", "", "!"])

    def filled(attribute: str, lines: list[str]) -> Iterator[Update]:
        values, states, changes, asides = (fields(line, 2)[1:] for line in lines)
        for _ in range(each * len(changes)):
            old, new = rng.sample(values, 2)
            first = fill(states + states + changes, old)
            yield Update("replaces", attribute, attribute, first, fill(changes + changes + states, new))
            yield Update("adds", attribute, "-", first, fill(asides, new))
            if rng.random() < 0.3:
                yield Update("repeats", attribute, attribute, first, fill(states, old))
                yield Update("adds", "-", attribute, fill(asides, new), first)

    return [
        row
        for entry in entries("train", "frames")
        for start in range(0, len(entry.lines), 4)
        for row in filled(entry.heading[0], entry.lines[start : start + 4])
    ]


def alone(line: str) -> Statement:
    label, text = fields(line, 2, 2)
    worth, _, area = label.partition(" ")
    return Statement(text, {one_of(worth, Worth._fields)}, one_of(area, _VALUES["area"]) if area else None)


def verdict(line: str) -> tuple[str, str, str]:
    label, statement, sentence = fields(line, 3, 3)
    return one_of(label, VERDICTS), statement, sentence


def retyped(text: str, rng: random.Random) -> str:
    """Capitals and full stops differ from file to file, and must not hint at the label."""
    text = text.rstrip(".") + "." * (rng.random() < 0.5 and text.rstrip(".")[-1].isalnum())
    return rng.choice([text, text, text.lower(), text[0].upper() + text[1:]])
