"""Search terms, in any script."""

import re
import threading
import unicodedata
import zlib
from functools import lru_cache

import Stemmer

from rootwise.forks import no_fork

# Scripts written without spaces: Thai, Lao, Burmese, Khmer, kana and Han. Hangul joins its particles to words.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
# `\w` leaves out the vowel signs of Indic scripts, which would cut their words apart.
_WORD = re.compile(rf"([{UNSPACED}]+)|((?:[^\W_{UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+)")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_COMMON = """a about an and any are as at be been being but by can could d did do does for from had has have he her
    hers him his how i if in into is it its ll m me my of on or our re s she so some t than that the their them then
    there these they this those to us ve was we were what when where which who whom why will with would you your"""
STOP_WORDS = frozenset(_COMMON.split())
_stemmer = Stemmer.Stemmer("english")
_stemmer_lock = threading.Lock()


def words(text: str) -> list[str]:
    """Lowercase words without accents. Unspaced scripts give each character and each adjacent pair."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    plain = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())))
    found = []
    for run, word in _WORD.findall(plain):
        found += [word] if word else [*run, *(run[i : i + 2] for i in range(len(run) - 1))]
    return found


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    with no_fork, _stemmer_lock:
        return str(_stemmer.stemWord(word))


def clear_cache() -> None:
    _stem.cache_clear()


def terms(text: str) -> list[str]:
    """The stems of the words that carry meaning."""
    return [_stem(word) for word in words(text) if word not in STOP_WORDS]


def hashed_terms(text: str) -> bytes:
    """The same terms as little-endian 32-bit hashes, which search can store and load without parsing."""
    return b"".join(map(hashed_term, terms(text)))


def term_number(term: str) -> int:
    return zlib.crc32(term.encode(errors="replace"))


def hashed_term(term: str) -> bytes:
    return term_number(term).to_bytes(4, "little")
