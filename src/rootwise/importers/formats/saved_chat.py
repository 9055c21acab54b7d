"""A chat with an assistant that was copied from the screen, or saved as Markdown."""

import re
from collections.abc import Iterable, Iterator

from rootwise.importers.files import File
from rootwise.importers.formats.table import SUFFIXES
from rootwise.importers.front_matter import body, front_matter
from rootwise.importers.protocol import Fit, file_importer
from rootwise.importers.records import Options, Record
from rootwise.importers.transcripts import read_turns
from rootwise.importers.turns import ALONE, IN_LINE, Label, turns

_USER = re.compile(r"you|user|me|human|prompt|you asked", re.IGNORECASE)
_ASSISTANT = re.compile(
    r"(?:assistant|ai|bot|model|response|answer)(?: \(.*\))?"
    r"|(?:chatgpt|gpt|claude|gemini|bard|copilot|grok|deepseek|perplexity)(?:[ -].*)?",
    re.IGNORECASE,
)
# A copy of a page keeps no marks around its labels.
_BARE = re.compile(r"\s*(?P<name>You|User|ChatGPT|Claude|Gemini|Copilot|Assistant)\s*$(?P<text>)")


def fit(file: File) -> Fit:
    is_chat = file.suffix not in SUFFIXES and _label(enumerate(file.start.split("\n")))
    return Fit.LIKELY if is_chat else Fit.NO


def read(file: File, options: Options) -> Iterator[Record]:
    lines = list(body(file, front_matter(file)))
    found = list(turns(lines, _label(lines) or ALONE.match))
    roles = {turn.name: "user" if _USER.fullmatch(turn.name) else "assistant" for turn in found if turn.name}
    return read_turns("saved chat", file, options, found, {name: {"role": role} for name, role in roles.items()})


def _label(lines: Iterable[tuple[int, str]]) -> Label | None:
    """What finds this chat's labels, if it has them for both sides.

    A reply may have a heading such as "User" of its own, so only a label written like the first is the user's.
    """
    numbered = list(lines)
    user: str | None = None

    def label(line: str) -> re.Match[str] | None:
        nonlocal user
        match = ALONE.match(line) or IN_LINE.match(line) or _BARE.match(line)
        if match and _USER.fullmatch(match["name"]):
            written = line[: match.start("text")].strip()
            user = user or written
            return match if written == user else None
        return match if match and _ASSISTANT.fullmatch(match["name"]) else None

    names = [turn.name for turn in turns(numbered, label) if turn.name]
    return label if user and any(map(_ASSISTANT.fullmatch, names)) else None


IMPORTER = file_importer("saved chat", fit, read)
