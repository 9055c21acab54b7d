"""The local models' checks on what a language model proposes. They object only where they are sure."""

from dataclasses import dataclass

from rootwise.nodes import Leaf
from rootwise.reasoning.local.extract import Extractor, read
from rootwise.reasoning.local.relate import same_attribute, similarity
from rootwise.reasoning.protocol import Relation, Turn, in_order
from rootwise.records import Applies, Attribute, Span
from rootwise.text.language import contradicts, is_english, may_be_english
from rootwise.text.spans import clauses, sentences
from rootwise.text.terms import words

_NO_CHANCE = 0.005
_WORDS_TO_STAND_ALONE = 4
# The similarity at which two leaves may be one fact, may be rivals, and may be rivals within a life area.
_TWINS, _CLOSE, _CLOSE_IN_AREA = 0.7, 0.45, 0.25


@dataclass(frozen=True)
class SecondOpinion:
    extractor: Extractor

    def surely_junk(self, turn: Turn, span: Span) -> bool:
        """Whether every clause that a leaf quotes plainly tells nothing about the user."""
        spans = clauses(turn.message.content)
        quoted = [row for row, clause in enumerate(spans) if _overlap(clause, span)]
        if not quoted or not is_english(turn.message.content):
            return False
        return bool(read(self.extractor.bundle, turn, spans)["grade"][quoted, 0].min() > 1 - _NO_CHANCE)

    def surely_not_about(self, quote: str, attribute: Attribute) -> bool:
        """A wrong attribute would let one fact retire an unrelated one."""
        if attribute == "none" or not is_english(quote):
            return False
        tagger = self.extractor.bundle.tagger()
        [chances] = tagger.read(quote, [(0, len(quote))])["attribute"]
        return bool(chances[tagger.outputs["attribute"].index(attribute)] < _NO_CHANCE)

    def where_it_applies(self, instruction: str) -> Applies:
        """In another language it is taken to apply always, so that the assistant at least sees it."""
        return self.extractor.describe(instruction).applies if may_be_english(instruction) else "always"

    def standing_alone(self, turn: Turn, span: Span) -> Span | None:
        """The words around a quote that make sense by themselves, if there are any."""
        text = turn.message.content
        if is_english(text):
            around = [leaf.span for leaf in self.extractor.leaves(turn)]
        else:
            around = [s for s in sentences(text) if len(words(text[slice(*s)])) >= _WORDS_TO_STAND_ALONE]
        return next((candidate for candidate in around if _overlap(candidate, span)), None)


def _may_be_rivals(earlier: Leaf, later: Leaf) -> bool:
    """A cheap first look, since most leaves that are somewhat alike have nothing to do with each other."""
    alike = similarity(earlier, later)
    if alike >= _TWINS or same_attribute(earlier, later):
        return True
    if earlier.area == later.area:
        return earlier.attribute != "none" or alike >= _CLOSE_IN_AREA
    return alike >= _CLOSE


def worth_comparing(one: Leaf, other: Leaf) -> bool:
    """The encoder knows only English, so any pair in another language goes to the model."""
    return _may_be_rivals(*in_order(one, other)) or not is_english(f"{one.text} {other.text}")


def surely_wrong(one: Leaf, other: Leaf, relation: Relation) -> bool:
    """Whether two leaves have too little in common for one to repeat or retire the other."""
    if relation not in ("repeats", "replaces") or not is_english(f"{one.text} {other.text}"):
        return False
    if relation == "repeats":
        return similarity(one, other) < 0.55 or contradicts(one.text, other.text)
    earlier, later = in_order(one, other)
    one_value = earlier.attribute != "none" and (earlier.attribute == later.attribute or earlier.area == later.area)
    return similarity(one, other) < 0.3 and not one_value


def _overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]
