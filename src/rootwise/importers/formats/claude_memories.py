"""What Claude remembers of the user. These are not the user's own words, and their origin says so."""

import re
from collections.abc import Iterator
from typing import Any

from rootwise.importers.paragraphs import paragraphs
from rootwise.importers.protocol import Fit, record_importer
from rootwise.importers.records import Entry, Options, Record, Skipped

# The other files are about projects and people, whose facts could pass for the user's.
_ABOUT_THE_USER = ("profile.md", "preferences.md")
_NO_MEMORY = re.compile(r"\A---\n.*?\n---$|^(\*\*?)[^*\n]+\1[ \t]*$", re.DOTALL | re.MULTILINE)


def fit(record: dict[str, Any]) -> Fit:
    is_memory = "conversations_memory" in record or {"memory_files", "account_uuid"} <= record.keys()
    return Fit.CERTAIN if is_memory else Fit.NO


def read(record: dict[str, Any], where: str, _: Options) -> Iterator[Record]:
    yield from _memories(record.get("conversations_memory") or "", None, where)
    for file in record.get("memory_files") or ():
        if file["path"].lstrip("/") in _ABOUT_THE_USER:
            yield from _memories(file["content"], file.get("updated_at"), where)
        else:
            yield Skipped(where, f"Claude's notes in {file['path']!r:.100} may be about someone or something else")
    for project in record.get("project_memories") or ():
        yield Skipped(where, f"Claude's memory of project {project!r:.60} is not about the user")


def _memories(text: str, at: object, where: str) -> Iterator[Entry]:
    """Each paragraph, less the front matter and the bold lines that serve as headings."""
    for _, paragraph in paragraphs(enumerate(_NO_MEMORY.sub("", text).split("\n"))):
        fields = {"role": "user", "origin": "imported", "content": paragraph, "at": at}
        yield Entry("Claude's memories", where, "claude-memories", fields)


IMPORTER = record_importer("Claude's memories", fit, read)
