"""WhatsApp's text export from Android or iOS, and messages copied from its web app, in any language."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rootwise.importers.chat_logs import CLOCK_FIRST, DATE_FIRST, Said, blocks, first_header, read_log
from rootwise.importers.files import File
from rootwise.importers.first_release import as_notes, whatsapp_text
from rootwise.importers.formats.discord_text import is_discord_text
from rootwise.importers.protocol import Fit, file_importer
from rootwise.importers.records import FIRST_RELEASE, Entry, LeftOut, Misreading, Options, Record
from rootwise.importers.stamps import INVISIBLE

_LAYOUTS = [
    re.compile(rf"\s*\[?(?P<stamp>{DATE_FIRST})(?:\]|\s[-–])\s+(?P<rest>.*)"),
    re.compile(rf"\s*\[(?P<stamp>{CLOCK_FIRST})\]\s+(?P<rest>.*)"),
    re.compile(rf"\s*(?P<stamp>{DATE_FIRST}):\s+(?P<rest>.*)"),
]
_SAID = re.compile(r"~?\s*(?P<name>[^:\"“]{1,80}?):(?:\s|$)(?P<text>.*)")
# These notices have the same shape in every language: "<Media omitted>", "a.jpg (file attached)", "<… was edited>".
_FILE = r"\S+\.(?:jpe?g|png|webp|gif|mp[34]|mov|m4a|aac|opus|ogg|pdf|vcf|docx?|xlsx?|pptx?|txt|zip)"
_ATTACHMENT = re.compile(rf"\A(?:<[^<>]+>\Z|null\Z|{_FILE} \([^()\d\n]{{2,30}}\)$)", re.MULTILINE)
_EDITED = re.compile(r"<(?![a-z])(?=[^<>]*[^!-~])[^<>=/@\n]{6,60}>\Z")
# This one has no shape. In another language it is kept as a message, which tells nothing about anyone.
_DELETED = {
    *("This message was deleted", "You deleted this message"),
    *("Diese Nachricht wurde gelöscht", "Du hast diese Nachricht gelöscht"),
    *("Se eliminó este mensaje", "Este mensaje fue eliminado", "Eliminaste este mensaje"),
    *("Ce message a été supprimé", "Vous avez supprimé ce message"),
    *("Mensagem apagada", "Esta mensagem foi apagada", "Você apagou esta mensagem"),
    *("Questo messaggio è stato eliminato", "Hai eliminato questo messaggio"),
    *("Dit bericht is verwijderd", "Je hebt dit bericht verwijderd"),
}


def fit(file: File) -> Fit:
    return Fit.CERTAIN if _layout(file) else Fit.NO


def read(file: File, options: Options) -> Iterator[Record]:
    layout = _layout(file) or _LAYOUTS[0]
    if not any(_messages(file, layout)):
        yield LeftOut("its lines begin with times, as a chat's do, but none names a speaker")
    for record in read_log("WhatsApp", file, options, lambda: _messages(file, layout)):
        if isinstance(record, Entry):
            text = record.message["content"]
            yield _with_text(record, _without_notices(text))
            if whatsapp_text(text) != _without_notices(text):
                yield Misreading(FIRST_RELEASE, _with_text(record, whatsapp_text(text)))
        elif isinstance(record, Misreading):
            yield replace(record, entry=_with_text(record.entry, _without_notices(record.entry.message["content"])))
        else:
            yield record
    yield from as_notes(file, options)


def _layout(file: File) -> re.Pattern[str] | None:
    """That of the first message. Lines in any other were pasted into a message."""
    rows = {layout: row for layout in _LAYOUTS if (row := first_header(file, layout)) is not None}
    layout = min(rows, key=rows.__getitem__, default=None)
    # A diary may put a colon after its times too, so that layout must show a speaker.
    if layout is _LAYOUTS[2]:
        return layout if any(_messages(file, layout)) else None
    return None if is_discord_text(file) else layout


def _messages(file: File, layout: re.Pattern[str]) -> Iterator[Said]:
    """Lines with no speaker are the app's own. iOS gives those a speaker, and marks them with U+200E."""
    for where, header, lines in blocks(file, layout):
        if ": \u200e" not in lines[0] and (said := _SAID.match(header["rest"])):
            text = [said["text"].rstrip(), *(INVISIBLE.sub("", line).rstrip() for line in lines[1:])]
            yield Said(where, header["stamp"], said["name"], "\n".join(text).strip())


def _without_notices(text: str) -> str:
    text = _ATTACHMENT.sub("", _EDITED.sub("", text).strip()).strip()
    return "" if text.removesuffix(".") in _DELETED else text


def _with_text(entry: Entry, text: str) -> Entry:
    return replace(entry, message=entry.message | {"content": text})


IMPORTER = file_importer("WhatsApp", fit, read)
