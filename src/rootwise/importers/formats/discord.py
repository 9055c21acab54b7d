"""DiscordChatExporter's JSON. One channel can be huge, so it is read a message at a time."""

from collections.abc import Iterator
from typing import Any

import ijson

from rootwise.importers.files import File
from rootwise.importers.json_stream import broken, opening_paths, values_at
from rootwise.importers.protocol import Fit, file_importer, whole_or_skipped
from rootwise.importers.records import Entry, Options, Record, Skipped, speaker


def fit(file: File) -> Fit:
    return Fit.CERTAIN if {"guild.id", "channel.id"} <= opening_paths(file) else Fit.NO


def read(file: File, options: Options) -> Iterator[Record]:
    channel, number = None, 0
    try:
        for path, value in values_at(file, ("channel.id", "messages.item")):
            if path == "channel.id":
                channel = value
            else:
                number += 1
                where = f"{file.name}, message {number}"
                yield from whole_or_skipped(_message(value, where, channel, options), where)
    except (ijson.JSONError, ValueError) as error:
        yield broken(f"{file.name}, from message {number + 1} on", error)


def _message(message: dict[str, Any], where: str, channel: object, options: Options) -> Iterator[Record]:
    # People are known by their user names, since nicknames may be shared.
    if message.get("type", "Default") in ("Default", "Reply"):
        author, at = str(message["author"]["name"]), message["timestamp"]
        fields = {"id": f"discord-{message['id']}", "content": message["content"], "at": at}
        yield Entry("Discord", where, f"discord-{channel}-{str(at)[:10]}", speaker(author, options) | fields, author)
    else:
        yield Skipped(where, f"a notice of the type {message['type']!r:.40}")


IMPORTER = file_importer("Discord", fit, read)
