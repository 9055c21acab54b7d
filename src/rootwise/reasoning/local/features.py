"""What the heads see besides the encoder's vector. Training uses these same functions."""

import re
import zlib
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rootwise.embedding import minilm
from rootwise.records import Span
from rootwise.text.terms import STOP_WORDS, terms, words
from rootwise.vectors import Floats, unit

_TOKEN = re.compile(r"[a-z]+|\d+|[?!:\"(={_/]")
_QUOTE = re.compile(r"[\"“”]|(?<!\w)['‘]|['’](?!\w)")
# Frequent words of other languages in the Latin script that are not also English.
_FOREIGN = """que el los las una por para con pero muy estoy soy tengo mi yo es en y del al je suis les des une pas avec
    est mon et dans pour ich bin und nicht der das ist habe ein eine mit mein meine ik het een niet van eu nao uma meu
    minha sou estou tenho sono che non il di ho una mio jag och att inte jest nie sie saya dan yang tidak bir ve toi"""
_FOREIGN_WORDS = frozenset(_FOREIGN.split())


class Example(NamedTuple):
    """A head's input: numbers, and hashed words."""

    dense: Floats
    sparse: list[int]


def is_english(text: str) -> bool:
    """Whether the heads, which learned from English, can judge the text."""
    found = words(text)
    if sum(word.isascii() for word in found) <= len(found) / 2:
        return False
    foreign = sum(word in _FOREIGN_WORDS for word in found)
    return foreign < 2 or foreign <= sum(word in STOP_WORDS for word in found if word not in ("a", "me"))


def _hashed(prefix: str, tokens: Sequence[str]) -> list[int]:
    return [zlib.crc32(f"{prefix}{token}".encode()) for token in tokens]


def _tokens(text: str) -> list[str]:
    return ["0" if token.isdigit() else token for token in _TOKEN.findall(re.sub("['’]", "", text.lower()))]


def _grams(prefix: str, text: str) -> list[int]:
    tokens = _tokens(text)
    return _hashed(prefix, [*tokens, *map(" ".join, pairwise(["^", *tokens, "$"]))])


def statement(text: str, vector: Floats) -> Example:
    return Example(vector, _grams("", text))


def clause_examples(text: str, spans: Sequence[Span]) -> list[Example]:
    """Each clause in the setting of its message: the same words disclose less after "translate this"."""
    pieces = [text[start:end] for start, end in spans]
    vectors = minilm().embed(pieces)
    examples = []
    for index, ((start, _), piece) in enumerate(zip(spans, pieces, strict=True)):
        near = [other for other in {0, *range(index - 2, index + 3)} if other != index and 0 <= other < len(spans)]
        setting = unit(vectors[sorted(near)].sum(axis=0))
        quoted = len(_QUOTE.findall(text, max(0, start - 1000), start + 1)) % 2
        shape = [
            f"quoted {quoted}",
            f"first {index == 0}",
            f"alone {len(spans) == 1}",
            f"size {min(len(piece) // 15, 6)}",
        ]
        sparse = _grams("", piece) + _hashed("shape ", shape * 2)
        sparse += _hashed("around ", sorted({token for other in near for token in _tokens(pieces[other])[:12]}))
        if index:
            sparse += _hashed("opens ", _tokens(pieces[0])[:6]) + _hashed("after ", _tokens(pieces[index - 1])[-3:])
        examples.append(Example(np.concatenate([vectors[index], setting / 2]), sparse))
    return examples


def pair(first: str, second: str, vectors: tuple[Floats, Floats], attributes: tuple[Floats, Floats]) -> Example:
    """An earlier and a later statement. `attributes` gives each one's chance of stating each single-valued thing."""
    (u, v), (a, b) = vectors, attributes
    before, after = set(terms(first)), set(terms(second))
    shared, cosine = len(before & after), float(u @ v)
    same = a[1:] * b[1:]
    measures = [cosine, cosine**3, same.sum(), a[0], b[0], shared / (len(before) or 1), shared / (len(after) or 1)]
    measures += [bool(shared), after <= before, before <= after, len(after) / 10]
    dense = np.concatenate([u * v * 8, np.abs(u - v) / 2, v / 2, same, measures], dtype=np.float32)
    # A word of change counts only when the two are about the same thing, so the words are keyed by that.
    related = f"{bool(shared) or cosine > 0.55} "
    old, new = set(_tokens(first)), set(_tokens(second))
    sparse = _grams(related, second) + _hashed("new ", sorted(new - old)) + _hashed("gone ", sorted(old - new))
    return Example(dense, sparse + _hashed("both ", sorted(old & new)))
