"""The topics that the user has asked not to hear of, and the words that would bring them up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from rootwise.models.encoder import MiniLM
from rootwise.nodes import AnyNode, Leaf
from rootwise.recall.corpus import NO_ROW
from rootwise.recall.index import Index
from rootwise.records import Source
from rootwise.text.questions import topic_words
from rootwise.text.relations import first_pronoun
from rootwise.text.terms import terms, words
from rootwise.vectors import Floats, from_bytes, stack, to_bytes

# The similarity at which other words are on a topic: by themselves, with one of its terms, and in a request.
_SAME_TOPIC, _WITH_A_TERM, _RAISED = 0.5, 0.25, 0.55
# A word this far down the encoder's vocabulary names a topic whatever stands around it.
_TELLING_RANK = 5_000
_TURNS_BACK, _MOST_STATEMENTS = 4, 8


@dataclass(frozen=True)
class Topic:
    """`statements` are the user's own words on it, and `vectors` has a row for each of them."""

    request: Leaf
    statements: tuple[Source, ...]
    terms: frozenset[str]
    telling_terms: frozenset[str]
    vectors: Floats

    def is_in(self, text: str, vector: Floats) -> bool:
        own, similarity = set(terms(text)), float((self.vectors @ vector).max())
        least = _SAME_TOPIC if own.isdisjoint(self.terms) else _WITH_A_TERM
        return not own.isdisjoint(self.telling_terms) or similarity >= least

    def is_raised_by(self, query: str, vector: Floats) -> bool:
        """Naming the person whom it concerns is not enough."""
        own, similarity = set(terms(query)), float((self.vectors @ vector).max())
        return (
            not own.isdisjoint(self.telling_terms) or (bool(self.terms) and self.terms <= own) or similarity >= _RAISED
        )


def topics_in(index: Index) -> list[Topic]:
    def find() -> list[Topic]:
        requests = [leaf for leaf in index.tree.instructions() if leaf.applies == "avoid"]
        again = {later.id for one, later in pairwise(requests) if _only_insists(one, later)}
        return [_topic(index, index.encoder, leaf) for leaf in requests if leaf.id not in again]

    return index.until_the_tree_changes("topics", find)


def _only_insists(one: Leaf, later: Leaf) -> bool:
    return one.sources[0].message_id == later.sources[0].message_id and not later.decisive


def _topic(index: Index, encoder: MiniLM, request: Leaf) -> Topic:
    """The request names its topic, or else means what the user has just said."""
    named, before = topic_words(index.quote(request.sources[0])), _said_before(index, request)
    if named:
        wanted = set(terms(" ".join(named)))
        leaves = (leaf for leaf in map(index.tree.leaf, index.tree.leaf_ids) if leaf.scope == request.scope)
        sharing = [leaf for leaf in leaves if leaf.kind != "instruction" and wanted <= set(terms(leaf.text))]
        statements = [leaf.sources[0] for leaf in sharing[-_MOST_STATEMENTS:]] + [request.sources[0]]
    else:
        statements = before or [request.sources[0]]
        named = [word for span in before for word in words(index.quote(span))]
    statements += [span for said in statements for span in _going_on(index, said)]
    telling = [word for word in named if encoder.word_rank(word) >= _TELLING_RANK]
    vectors = stack([_vector(index, span) for span in statements])
    return Topic(request, tuple(statements), _terms(named), _terms(telling), vectors)


def _terms(some_words: Sequence[str]) -> frozenset[str]:
    return frozenset(terms(" ".join(some_words)))


def _said_before(index: Index, request: Leaf) -> list[Source]:
    """The other facts in the request's message, or else in the user's turn before it."""
    message = index.messages[request.sources[0].message_id]
    for distance in range(_TURNS_BACK):
        if facts := [leaf for leaf in index.tree.quoting(message.id) if leaf.kind != "instruction"]:
            return [source for leaf in facts for source in leaf.sources if source.message_id == message.id]
        if distance and message.role == "user":
            return [message.source(0, len(message.content))]
        if (earlier := index.corpus.beside(message.id, after=False)) is None:
            break
        message = earlier
    return []


def _going_on(index: Index, statement: Source) -> list[Source]:
    """The facts of the user's next turn that still speak of "him" or "her"."""
    following = index.corpus.beside(statement.message_id, after=True)
    if following and following.role != "user":
        following = index.corpus.beside(following.id, after=True)
    leaves = index.tree.quoting(following.id) if following else []
    return [leaf.sources[0] for leaf in leaves if leaf.kind != "instruction" and first_pronoun(leaf.text)]


def _vector(index: Index, span: Source) -> bytes:
    own = [leaf.vector for leaf in index.leaves_in(span) if span in leaf.sources]
    return own[0] if own else to_bytes(index.corpus.vectors.values[index.corpus.row_of(span)])


def brought_up_by(index: Index, topics: Sequence[Topic], subject: AnyNode | Source) -> Iterator[Topic]:
    """The topics that a passage or a node tells of."""
    for topic in topics:
        if isinstance(subject, Source):
            if _in_passage(index, topic, subject):
                yield topic
        elif any(_in_leaf(topic, leaf) for leaf in index.tree.leaves(subject)):
            yield topic


def _in_leaf(topic: Topic, leaf: Leaf) -> bool:
    stated = any(source.overlaps(span) for source in leaf.sources for span in topic.statements)
    # A remark that makes no sense alone belongs to the story around it.
    if not leaf.worth_showing:
        stated = stated or any(leaf.sources[0].message_id == span.message_id for span in topic.statements)
    return stated or leaf.id == topic.request.id or topic.is_in(leaf.text, from_bytes(leaf.vector))


def _in_passage(index: Index, topic: Topic, span: Source) -> bool:
    """A reply to words on the topic is on it too."""
    answered = index.answers.get(span.message_id, "")
    if any(own.message_id == answered or own.overlaps(span) for own in (*topic.statements, *topic.request.sources)):
        return True
    if any(_in_leaf(topic, leaf) for leaf in (*index.leaves_in(span), *index.tree.quoting(answered))):
        return True
    row = index.corpus.row_of(span)
    return row != NO_ROW and topic.is_in(index.quote(span), index.corpus.vectors.values[row])
