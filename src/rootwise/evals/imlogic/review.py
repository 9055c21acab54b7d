"""The verification step. Each decision is saved at once, and nothing else marks a question as verified."""

from collections.abc import Iterator
from pathlib import Path

from rootwise.evals.files import find, reading, write_json
from rootwise.evals.imlogic.items import Folder, Item


def unreviewed(path: Path) -> Iterator[tuple[Folder, Item]]:
    for file in find([path], "qa_user[0-9]*.json"):
        with reading(file):
            folder = Folder(file.parent, int(file.stem.removeprefix("qa_user")))
        yield from ((folder, item) for item in folder.read(file) if item.get("verified") is not True)


def accept(folder: Folder, item: Item) -> None:
    held = folder.read(folder.questions)
    write_json(folder.questions, [item | {"verified": True} if old["id"] == item["id"] else old for old in held])


def reject(folder: Folder, item: Item) -> None:
    write_json(folder.rejected, [*folder.read(folder.rejected), item])
    write_json(folder.questions, [old for old in folder.read(folder.questions) if old["id"] != item["id"]])
