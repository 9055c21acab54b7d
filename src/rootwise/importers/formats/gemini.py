"""Gemini's part of Google Takeout: My Activity, as JSON. Each record is a prompt and its reply."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any

from rootwise.importers.files import File
from rootwise.importers.json_stream import objects, opening_paths
from rootwise.importers.protocol import Fit, file_importer, whole_or_skipped
from rootwise.importers.records import Entry, LeftOut, Options, Record, Skipped

_PRODUCT = re.compile("Gemini|Bard")
_PROMPTED = re.compile(r"Prompted\s")
# In many other languages a few words and a colon stand before the prompt.
_LABELLED = re.compile(r"(?:[^\s:]+\s){0,2}[^\s:]+\s?[:：]\s")
_BLOCKS = ("p", "br", "li", "tr", "pre", "div", "h1", "h2", "h3", "h4")


def fit(file: File) -> Fit:
    return Fit.CERTAIN if {"item.header", "item.title", "item.time"} <= opening_paths(file) else Fit.NO


def read(file: File, _: Options) -> Iterator[Record]:
    activity = []
    for found in objects(file):
        if isinstance(found, Skipped):
            yield found
        elif _PRODUCT.search(f"{found[1].get('header')} {found[1].get('products')}"):
            activity.append(found)
    if not activity:
        yield LeftOut("Google Takeout's activity of another product than Gemini")
    # Takeout lists the latest first.
    for where, record in sorted(activity, key=lambda found: str(found[1].get("time"))):
        yield from whole_or_skipped(_exchange(record, where), where)


def _exchange(record: dict[str, Any], where: str) -> Iterator[Record]:
    title, at = record["title"], record["time"]
    reply = _Text.of("".join(item["html"] for item in record.get("safeHtmlItem") or ()))
    if not (label := _PROMPTED.match(title) or (reply and _LABELLED.match(title))):
        yield Skipped(where, f"{title!r:.40} is not a prompt, or is labelled in a language that is not read")
        return
    for role, text in (("user", title[label.end() :]), ("assistant", reply)):
        yield Entry("Gemini", where, f"gemini-{str(at)[:10]}", {"role": role, "content": text, "at": at})


class _Text(HTMLParser):
    text = ""

    @classmethod
    def of(cls, html: str) -> str:
        parser = cls()
        parser.feed(html)
        parser.close()
        return re.sub(r"\n\s*\n", "\n", parser.text).strip()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in _BLOCKS:
            self.text += "\n"
        elif tag in ("td", "th"):
            self.text += " "

    def handle_data(self, data: str) -> None:
        self.text += data


IMPORTER = file_importer("Gemini", fit, read)
