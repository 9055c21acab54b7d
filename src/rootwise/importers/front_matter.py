"""What a note's properties and its file's name say of its author and its date."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

import yaml

from rootwise.importers.files import File
from rootwise.importers.stamps import DATE

_BLOCK = re.compile(r"\s*---[ \t]*\n(.{0,20000}?)^\s*---[ \t]*$", re.DOTALL | re.MULTILINE)
_PROPERTY = re.compile(r"^\s*([\w -]+):(.*(?:\n\s*- .*)*)", re.MULTILINE)
_CREATED = ("created", "datecreated", "createdat", "creationdate", "createddate", "createtime")
_YEAR_FIRST = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_./]?)(0[1-9]|1[0-2])\2([0-3]\d)(?:\d{4}|\d{6})?(?!\d)")
_NAMED_DATE = re.compile(r"(?:\d{1,2}\w{0,2}\.? \w+|\w+ \d{1,2}\w{0,2}),? \d{4}")


@dataclass(frozen=True)
class FrontMatter:
    # Each property's values, by its name in lower case with no spaces or dashes.
    properties: dict[str, list[str]]
    last_line: int

    def first(self, *names: str) -> str | None:
        return next((value for name in names for value in self.properties.get(name, ())), None)

    @property
    def is_clipping(self) -> bool:
        labels = [*self.properties.get("tags", ()), *self.properties.get("categories", ())]
        sources = [value for name in ("source", "url", "link") for value in self.properties.get(name, ())]
        return any("clipping" in label.lower() for label in labels) or any("://" in source for source in sources)


def front_matter(file: File) -> FrontMatter:
    if not (block := _BLOCK.match(file.start)):
        return FrontMatter({}, 0)
    try:
        # This loader makes only strings, lists and mappings.
        loaded = yaml.load(block[1], yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        # Templates often leave a colon in a title unquoted, and the author must not be lost with it.
        loaded = {name: re.split(r"\n\s*- ", value) for name, value in _PROPERTY.findall(block[1])}
    if not isinstance(loaded, dict):
        return FrontMatter({}, 0)
    properties = {re.sub(r"[\W_]", "", name.lower()): _strings(value) for name, value in loaded.items()}
    return FrontMatter(properties, block[0].count("\n") + 1)


def _strings(value: object) -> list[str]:
    """The text of a value or of a list, less the brackets of Obsidian's links, which YAML takes for lists."""
    found = []
    for item in value if isinstance(value, list) else [value]:
        for _ in "[[":
            item = item[0] if isinstance(item, list) and item else item
        if isinstance(item, str) and (text := item.strip("[]\"' ")):
            found.append(text)
    return found


def stamps_of(file: File, front: FrontMatter) -> Iterator[str]:
    """The file's own dates as written, the best first. A daily note may be created long after its day."""
    yield from front.properties.get("date", ())[:1]
    stem = PurePosixPath(file.name).stem.replace("_", "-")
    if in_path := _YEAR_FIRST.findall(file.name):
        year, _, month, day = in_path[-1]
        yield f"{year}-{month}-{day}"
    elif re.fullmatch(DATE, stem) or _NAMED_DATE.fullmatch(stem):
        yield stem
    if created := front.first(*_CREATED):
        yield created


def body(file: File, front: FrontMatter) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in file.lines() if number > front.last_line)
