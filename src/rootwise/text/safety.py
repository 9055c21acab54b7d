"""Keeps stored text inert, and keeps recalled text from being learned."""

import re

OPENING, CLOSING = "<memory>", "</memory>"
HEADINGS = ("# Keep in mind", "# About the user", "# Said before", "# Search results", "# Standing instructions")

_CONTROL = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff\U000e0000-\U000e007f]"
)
_BLOCK_TAG = re.compile(r"<(?=\s*/?\s*memory\b|\|)", re.IGNORECASE)
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_CONTEXT = re.compile(rf"{OPENING}\s*(?:{'|'.join(HEADINGS)}).*?(?:{CLOSING}|\Z)\s*", re.DOTALL)
# An app may paste a context's lines without its tags. They are known by the heading and by the dates that end them.
_BARE_CONTEXT = re.compile(
    rf"^(?:{'|'.join(HEADINGS)})\n(?:(?:[^\n]*\n){{0,3}}?"
    r" *- [^\n]*\(\d\d? [A-Z][a-z]{2} \d{4}[^\n()]*\)(?:\n|\Z))+",
    re.MULTILINE,
)


def one_line(text: str) -> str:
    """Text that cannot start a line of its own, close the context block or steer a terminal."""
    return _BLOCK_TAG.sub("‹", " ".join(_CONTROL.sub("", text).split()))


def printable(text: str) -> str:
    """Text that keeps its lines but cannot steer a terminal."""
    return _CONTROL.sub("", text).replace("\r", "")


def storable(text: str) -> str:
    """Text with NUL and lone surrogates, which databases refuse, replaced by U+FFFD."""
    return _UNSTORABLE.sub("\ufffd", text)


def without_context(text: str) -> str:
    """Text less any recalled context pasted into it: such a copy would outlive a forget."""
    return _BARE_CONTEXT.sub("", _CONTEXT.sub("", text))
