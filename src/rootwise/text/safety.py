"""Keeps stored text inert, and keeps recalled text and secrets from being learned."""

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
_IS = r"\b(?: (?:number|code|(?:for|to|at|on)(?: \S+){1,3}))?\s*(?:is\b|[:=])\s*"
_SECRET = re.compile(
    rf"\b(?:password|passwd|passphrase|api[ _-]?key|secret key){_IS}\S"
    # These words have everyday senses too, so what follows must look like a code.
    rf"|\b(?:passcode|pin|cvv|ssn|token|(?:door|alarm|access) code){_IS}(?:\S+ ){{0,2}}\S*[\d_]"
    r"|\b(?:sk|pk|ghp|gho|xox[abp])[-_][\w-]{12,}|\bAKIA[A-Z0-9]{12,}|-----BEGIN [A-Z ]*KEY|://[^\s/:]+:[^\s/@]+@"
    r"|\b\d{3}-\d\d-\d{4}\b|\b(?:\d[ -]?){15}\d\b|\b(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{24,}",
    re.IGNORECASE,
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


def holds_secret(text: str) -> bool:
    return bool(_SECRET.search(text))
