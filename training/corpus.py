"""Reads the files in `data/`, whose formats `data/README.md` describes. Malformed lines are passed over."""

import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rootwise.reasoning.local.heads import LABELS

DATA = Path(__file__).parent / "data"
_MARK = re.compile(r"\{\{(.+?)::(.+?)\}\}", re.DOTALL)


class Mark(NamedTuple):
    start: int
    end: int
    label: str


class Marked(NamedTuple):
    text: str
    marks: list[Mark]


class Entry(NamedTuple):
    heading: list[str]
    lines: list[str]
    questions: list[str]


def lines(split: str, name: str) -> Iterator[str]:
    for path in sorted((DATA / split).glob(f"{name}*.txt")):
        yield from (line.replace("\\n", "\n") for line in path.read_text(encoding="utf-8").split("\n") if line.strip())


def rows(split: str, name: str, least: int) -> list[list[str]]:
    found = ([field.strip() for field in line.split(" | ")] for line in lines(split, name))
    return [row for row in found if len(row) >= least]


def marked(line: str) -> Marked:
    text, marks, position = "", [], 0
    for match in _MARK.finditer(line):
        text += line[position : match.start()]
        marks.append(Mark(len(text), len(text) + len(match[1]), match[2].strip()))
        text, position = text + match[1], match.end()
    return Marked(text + line[position:], marks)


def entries(split: str, name: str) -> list[Entry]:
    """Entries whose headings start alike are one, so a later file can add examples to an earlier file's entry."""
    found: dict[str, Entry] = {}
    for line in lines(split, name):
        if line.startswith("# "):
            heading = [field.strip() for field in line[2:].split(" | ")]
            entry = found.setdefault(heading[0], Entry(heading, [], []))
        elif line.startswith("? "):
            entry.questions.append(line[2:])
        else:
            entry.lines.append(line)
    return list(found.values())


def framed_updates(each: int) -> Iterator[list[str]]:
    """Rows like those of `updates*.txt`, made by filling in `frames*.txt`."""
    rng, text = random.Random(0), "\n".join(lines("train", "frames"))
    for entry in text.split("# ")[1:]:
        attribute, *parts = entry.strip().split("\n")
        values, states, changes, asides = (part.split(" | ")[1:] for part in parts)

        def fill(frames: list[str], value: str) -> str:
            return rng.choice(frames).format(value) + rng.choice([".", ".", "", "!"])

        for _ in range(each * len(changes)):
            old, new = rng.sample(values, 2)
            first = fill(states + states + changes, old)
            yield ["replaces", attribute, attribute, first, fill(changes + changes + states, new)]
            yield ["adds", attribute, "-", first, fill(asides, new)]
            if rng.random() < 0.3:
                yield ["repeats", attribute, attribute, first, fill(states, old)]
                yield ["adds", "-", attribute, fill(asides, new), first]


def tags(label: str) -> dict[str, object] | None:
    """`state health 3 passing` as a value for each output of the tags head."""
    kind, area, weight, *flags = [*label.split(), "", ""]
    known = LABELS["tags"]
    if kind not in known["kind"] or area not in known["area"] or weight not in ("1", "2", "3"):
        return None
    emotion = next((flag for flag in flags if flag in known["emotion"]), "none")
    values = {"kind": kind, "area": area, "weight": int(weight), "emotion": emotion}
    return values | {flag: flag in flags for flag in ("other", "passing")}
