"""Slack's export: a folder for each channel, with a file for each day, and the members' names in `users.json`."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any
from weakref import WeakKeyDictionary

from rootwise.importers.files import File
from rootwise.importers.json_stream import objects, opening_paths
from rootwise.importers.protocol import Fit, file_importer, whole_or_skipped
from rootwise.importers.records import Entry, Options, Record, Skipped, speaker

# The other subtypes are the app's notices, and bots.
_SAID = (None, "thread_broadcast", "file_share", "me_message")
_MARKUP = re.compile(r"<([@#!]?)([^<>|]*)(?:\|([^<>]*))?>")
# An export has thousands of days, and one list of members.
_MEMBERS: WeakKeyDictionary[File, dict[str, str]] = WeakKeyDictionary()


def fit(file: File) -> Fit:
    paths = opening_paths(file)
    return Fit.CERTAIN if {"item.type", "item.ts", "item.text"} <= paths and "item.role" not in paths else Fit.NO


def read(file: File, options: Options) -> Iterator[Record]:
    path = PurePosixPath(file.name)
    lists = (file.neighbours.get(str(path.parent.parent / name)) for name in ("users.json", "org_users.json"))
    names = next(map(_members, filter(None, lists)), {})
    session = f"slack-{path.parent.name[:100]}-{path.stem[:100]}"
    for found in objects(file):
        if isinstance(found, Skipped):
            yield found
        else:
            yield from whole_or_skipped(_message(found[1], found[0], session, names, options), found[0])


def _members(file: File) -> dict[str, str]:
    """By id, each member's name. A name that two people share is followed by the id."""
    if file not in _MEMBERS:
        members = [found[1] for found in objects(file) if not isinstance(found, Skipped)]
        names = {str(m.get("id")): str(m.get("real_name") or m.get("name") or m.get("id")) for m in members}
        counts = Counter(name.casefold() for name in names.values())
        _MEMBERS[file] = {id_: name if counts[name.casefold()] == 1 else f"{name} {id_}" for id_, name in names.items()}
    return _MEMBERS[file]


def _message(
    message: dict[str, Any], where: str, session: str, names: dict[str, str], options: Options
) -> Iterator[Entry]:
    def shown(markup: re.Match[str]) -> str:
        return markup[1].replace("!", "@") + (markup[3] or names.get(markup[2], markup[2]))

    if message.get("subtype") in _SAID:
        id_, at = message["user"], message["ts"]
        author = str(names.get(id_) or (message.get("user_profile") or {}).get("real_name") or id_)
        fields = {"id": f"slack-{id_}-{at}", "content": html.unescape(_MARKUP.sub(shown, message["text"])), "at": at}
        yield Entry("Slack", where, session, speaker(author, options) | fields, author)


IMPORTER = file_importer("Slack", fit, read)
