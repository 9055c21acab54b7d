"""Divides plain text and Markdown into paragraphs."""

import re
from collections.abc import Callable, Iterable, Iterator

_LIST_MARK = re.compile(r"\s*(?:[-*+]|\d+[.)]) +(?:\[[ xX]\] +)?")
_BREAK = re.compile(r"\s*(?:#+ .*|[-=*_]{3,})?\s*")
_LONGEST_PARAGRAPH = 20_000


def paragraphs(
    lines: Iterable[tuple[int, str]], is_date_line: Callable[[str], object] = lambda _: False
) -> Iterator[tuple[int, str]]:
    """Paragraphs, list items, code blocks and date lines, after their line numbers. Other headings are left out."""
    first, text, fenced = 0, "", False
    for number, line in lines:
        line = line.rstrip()
        dated, item = not fenced and is_date_line(line), _LIST_MARK.match(line)
        ends = not fenced and (dated or item or _BREAK.fullmatch(line))
        if text and (ends or len(text) > _LONGEST_PARAGRAPH):
            yield first, text
            text = ""
        if dated:
            yield number, line
        elif not ends or item:
            fence = line.lstrip().startswith("```")
            # Lines wrapped by an editor are one sentence, so they are joined. Code and quotes keep their lines.
            joint = "\n" if fenced or fence or line.startswith(">") or text.endswith("```") else " "
            first, text = (first, text + joint + line) if text else (number, line[item.end() if item else 0 :].strip())
            fenced ^= fence
    if text:
        yield first, text
