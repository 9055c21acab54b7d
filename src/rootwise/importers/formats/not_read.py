"""Formats that are known and not read, so that a refusal can name them."""

from collections.abc import Iterator

from rootwise.importers.files import File
from rootwise.importers.json_stream import opening_paths
from rootwise.importers.protocol import Fit, file_importer
from rootwise.importers.records import LeftOut, Options

# By the JSON paths that mark it, what a file is.
_FORMATS = {
    (
        "data_files.item.export_url",
    ): "Claude's list of links to an export. Download the zips that it names, and import those",
    ("messages.item.versions", "messages.item.currentlySelected"): "an LM Studio conversation, which is not read",
    ("mes", "is_user"): "a SillyTavern chat, which is not read, since the user may be playing a part",
    ("participants", "messages.item.sender_name"): "a Messenger or Instagram export, which is not read",
    (
        "item.ID",
        "item.Timestamp",
        "item.Contents",
    ): "Discord's data package, which is not read. Use DiscordChatExporter",
    ("record_type", "instructions"): "a Codex log in its first layout, which is not read",
}


def fit(file: File) -> Fit:
    return Fit.CERTAIN if any(read(file, Options())) else Fit.NO


def read(file: File, _: Options) -> Iterator[LeftOut]:
    return (LeftOut(reason) for marks, reason in _FORMATS.items() if opening_paths(file).issuperset(marks))


IMPORTER = file_importer("a format that is not read", fit, read)
