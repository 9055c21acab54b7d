"""Finds passwords, keys and card numbers, so that they make no leaves and can be masked."""

import re
from collections.abc import Sequence

from rootwise.records import Span

MASK = "[secret]"
_IS = (
    r"""(?: (?:number|code|(?:for|to|at|on)(?: \S{1,60}){1,3}))?["']?\s*(?:(?:is|was)\b(?: now| still)?:?|[:=]>?)\s*"""
)
_QUOTED = r"""(?:"[^"\n]{1,200}"|'[^'\n]{1,200}'|`[^`\n]{1,200}`)"""
_PASSWORD = r"(?:password|passwd|passphrase|(?:api|secret|access|private)[ _-]?key|client[ _-]?secret)"
# Each has one group, which is the secret itself.
_FORMS = (
    rf"passphrase{_IS}({_QUOTED}|[^\n.,;]{{1,200}})",
    rf"{_PASSWORD}{_IS}({_QUOTED}|\S{{0,500}}[^\s.,;)])",
    rf"{_PASSWORD} (?:to )?({_QUOTED}|(?=\S{{0,200}}[a-z])(?=\S{{0,200}}\d)\S{{5,500}}[^\s.,;)])",
    # These words have everyday senses too, so what follows must look like a code.
    rf"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))"
    rf"(?:passcode|pin|cvv|cvc|ssn|token|secret|pwd|(?:door|alarm|access) code){_IS}"
    r"(?:[a-z]{1,20} ){0,2}(\d[\d -]{1,30}\d\b|\S{0,60}[\d_]\S{0,500}[^\s.,;)])",
    r"\b(?-i:((?:[spr]k|gh[pousr]|github_pat|glpat|xox[abp]|hf|rw)[-_](?=[\w-]{0,60}[\dA-Z])[\w-]{12,}"
    r"|AKIA[A-Z0-9]{12,}|AIza[\w-]{30,}))",
    r"(?<![\w-])(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)",
    r"\bBearer ((?=\S{0,200}\d)[\w.~+/=-]{16,})",
    r"(-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*-----|\Z))",
    r"://[^\s/:]*:([^\s/@]+)@",
    r"\b(\d{3}-\d\d-\d{4})\b",
    r"(?<![\d.])\b((?:\d{4}[ -]?){3}\d{4}|3[47]\d\d[ -]?\d{6}[ -]?\d{5})\b",
)
_SECRET = re.compile("|".join(_FORMS), re.IGNORECASE | re.DOTALL)
# Most text has none of these, and is spared the slower search.
_HINTS = (
    "pass",
    "key",
    "secret",
    "pin",
    "cv",
    "ssn",
    "token",
    "pwd",
    "code",
    "bearer",
    "://",
    "_",
    "akia",
    "aiza",
    "eyj",
)
_NUMBER_OR_PREFIX = re.compile(r"\d{4}|-\w{8}")
# A long run of letters and digits may be a key, or only a hash. It makes no leaf, but is not masked.
_OPAQUE = re.compile(r"\b(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{24,}", re.IGNORECASE)


def secrets_in(text: str) -> list[Span]:
    lowered = text.lower()
    if not any(hint in lowered for hint in _HINTS) and not _NUMBER_OR_PREFIX.search(text):
        return []
    found = (match.span(match.lastindex or 0) for match in _SECRET.finditer(text))
    return [(start, end) for start, end in found if not text.startswith(MASK, start)]


def holds_secret(text: str) -> bool:
    return bool(MASK in text or secrets_in(text) or _OPAQUE.search(text))


def masked(text: str) -> str:
    return masked_part(text, (0, len(text)), secrets_in(text))


def masked_part(text: str, part: Span, secrets: Sequence[Span]) -> str:
    """Part of a text, given the secrets of the whole, since the words that give one away may lie outside the part."""
    pieces, (position, end) = [], part
    for first, last in secrets:
        if first < end and last > position:
            pieces += [text[position : max(position, first)], MASK]
            position = min(last, end)
    return "".join([*pieces, text[position:end]])
