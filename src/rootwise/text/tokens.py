"""The default token count."""

import math
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits, punctuation


def _classes(**members: str) -> bytes:
    """A translation table from each member to its class's name, and from every other byte to a space."""
    names = {ord(member): ord(name) for name, group in members.items() for member in group}
    return bytes(names.get(byte, 32) for byte in range(256))


_LETTERS = _classes(l=ascii_letters, m=digits + punctuation + "\n\t")
_CASES = _classes(l=ascii_lowercase, u=ascii_uppercase)
_CONSONANTS = _classes(c="bcdfgjklmnpqrvwxz" + "BCDFGJKLMNPQRVWXZ")


def estimate_tokens(text: str) -> int:
    """A count that errs on the high side for current chat models, in any script."""
    data = b" " + text.encode(errors="replace")
    letters, cases = data.translate(_LETTERS), data.translate(_CASES)
    words, marks = letters.count(b" l") + letters.count(b"ml"), letters.count(b"m") + data.count(b"  ")
    # Long words, capitals and consonant runs, as in keys and hashes, split into more pieces than plain words.
    splits = letters.count(b"l" * 7) + letters.count(b"l" * 12) + cases.count(b"uu") + cases.count(b"lu")
    splits += data.translate(_CONSONANTS).count(b"ccc")
    # Other scripts can take a token or more for each byte past the first.
    return math.ceil(1.1 * (words + marks + splits) + 1.4 * (len(data) - 1 - len(text)))
