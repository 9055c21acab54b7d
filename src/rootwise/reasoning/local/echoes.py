"""Finds the sentences that tell of a fact again, in its words or in others. It needs no language model."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from rootwise.models.encoder import MiniLM
from rootwise.records import Span
from rootwise.text.language import addresses_listener, affirmed_terms, is_english
from rootwise.text.phrases import names_in
from rootwise.text.spans import sentences
from rootwise.text.terms import terms, words
from rootwise.vectors import Floats

# The similarity of an echo in other words, and how far it may fall short of that to the request that it answers.
_PARAPHRASE, _MARGIN = 0.25, 0.1
# The similarity of a mention that shares only everyday words with the fact.
_MENTION = 0.5
_SAME_SUBJECT = 0.35
# A word is rare if the encoder's vocabulary, which is in order of frequency, has it no earlier than this.
_RARE_RANK = 12_000


class Fact:
    """Something that the user said, as a thing to look for in other text.

    `apart_from` is a correction of it. A word that the correction also affirms is no sign of the wrong fact.
    """

    def __init__(self, text: str, encoder: MiniLM, apart_from: str = "") -> None:
        self.text, self._encoder = text, encoder
        ranks = {term: encoder.word_rank(word) for word in words(text) for term in terms(word)}
        ranks = {term: ranks[term] for term in ranks.keys() - affirmed_terms(apart_from)} or ranks
        # The rarest first.
        self.terms = sorted(ranks, key=lambda term: (-ranks[term], term))
        self.telling = {term for name in names_in(text) for term in terms(name) if term in ranks}
        # The vocabulary is English, so in another language every word would seem rare.
        if is_english(text):
            self.telling |= {term for term in ranks if ranks[term] >= _RARE_RANK and len(term) > 3}

    @cached_property
    def _vector(self) -> Floats:
        vector: Floats = self._encoder.embed([self.text])[0]
        return vector

    def similarity(self, sentence: str) -> float:
        return float(self._encoder.embed([sentence])[0] @ self._vector)

    def shared_terms(self, text: str) -> set[str]:
        return set(terms(text)).intersection(self.terms)

    def is_mentioned_in(self, sentence: str) -> bool:
        shared = self.shared_terms(sentence)
        return bool(shared & self.telling) or (bool(shared) and self.similarity(sentence) >= _MENTION)

    def is_told_in(self, sentence: str) -> bool:
        """Whether a sentence tells of it, and does not merely share a word with it."""
        return bool(self.shared_terms(sentence)) and self.similarity(sentence) >= _SAME_SUBJECT

    def is_echoed_by(self, sentence: str, request: str, said_elsewhere: Collection[str], *, nearby: bool) -> bool:
        """Whether a sentence of a reply owes more to this fact than to the request that it answers.

        `said_elsewhere` has the terms of the user's other messages, from which the reply may have taken a word.
        Far from the fact, a sentence must share a word with it and be much like it, since some are alike by chance.
        """
        shared = self.shared_terms(sentence)
        own = shared.difference(said_elsewhere)
        if own & self.telling:
            return True
        if not (shared or nearby) or (alike := self.similarity(sentence)) < (_PARAPHRASE if nearby else _MENTION):
            return False
        if addresses_listener(sentence) and (own or alike >= _MENTION):
            return True
        asked, answer = self._encoder.embed([request, sentence])
        return alike >= float(asked @ answer) - _MARGIN


def echoes_in(
    reply: str, facts: Sequence[Fact], request: str, said_elsewhere: Collection[str], *, nearby: bool
) -> Iterator[Span]:
    for start, end in sentences(reply):
        if any(fact.is_echoed_by(reply[start:end], request, said_elsewhere, nearby=nearby) for fact in facts):
            yield start, end
