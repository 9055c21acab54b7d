"""The default token count."""

import re

# One token each: a short run of letters, two capitals, a digit, a mark, a line break or an indent.
_ASCII_PIECE = re.compile(r"[A-Z]?[a-z]{1,6}|[A-Z]{1,2}|[!-~]|\n|\t| {2,4}")
# Keys, hashes and consonant strings tokenise far worse than words.
_NOISE = re.compile(r"\b(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{8,}|[b-df-hj-np-tv-xz]{5,}|[a-z]{12,}")


def estimate_tokens(text: str) -> int:
    """A count that errs on the high side for current chat models, in any script."""
    pieces = len(_ASCII_PIECE.findall(text)) + sum(len(run) // 3 for run in _NOISE.findall(text))
    return pieces + -(-pieces // 10) + len(text.encode(errors="replace")) - len(text)
